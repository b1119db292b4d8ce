/* simreel's kernel. Build it with: cargo build --release --features c */

#ifndef SIMREEL_H
#define SIMREEL_H

#ifdef __cplusplus
extern "C" {
#endif

/* Takes a log's header as UTF-8 JSON. Returns the canonical log, which starts {"events":, or else
 * {"error":"..."}. It never returns NULL, and any number of threads may call it at once. */
char *simreel_run(const char *header);

/* Frees what simreel_run returned, which must be unchanged. NULL is ignored. */
void simreel_free(char *text);

#ifdef __cplusplus
}
#endif

#endif
