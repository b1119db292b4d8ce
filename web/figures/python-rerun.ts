/** The opt-in rerun of a Python engine in the reader's browser. */

import { Cancelled, type Page } from "../site.ts";
import { part, say, write } from "../ui/dom.ts";
import { decimal, milliseconds, reason } from "../ui/format.ts";
import { verdictOf } from "../ui/hash-verdict.ts";
import { onPress, showLoading } from "../ui/python-loading.ts";
import { readSeed } from "../ui/seed-box.ts";

interface Options {
  model: string;
  engine: string;
}

export function python(figure: HTMLElement, { model, engine }: Options, page: Page): void {
  const { producers } = page;
  const [button, status, replay] = [part(figure, "run"), part(figure, "status"), part(figure, "replay")];
  const info = page.site.models[model]?.engines[engine];
  const label = info?.script ? "the script" : info?.label;
  const subject = label?.replace(/^the/, "The");
  const offer = button.textContent;
  const relabel = () => {
    write(button, producers.needsConsent({ model, engine, seed: 0 }) ? offer : `Run ${label}`);
  };
  showLoading(figure, producers, relabel);

  onPress(button, async () => {
    const seed = readSeed(part(figure, "seed"));
    if (seed === undefined) return;
    say(status, "Working…");
    try {
      const run = await producers.live({ model, engine, seed });
      const { events } = await producers.measure(run.bytes);
      const { sentence, tone } = verdictOf(run);
      write(part(figure, "built-seed"), String(seed));
      write(part(figure, "built"), run.expected ?? "not run at build time");
      say(part(figure, "here"), run.sha256, tone);
      const where = `${subject} ran in this tab, on ${run.live?.runtime}`;
      say(
        status,
        `${where}: ${decimal(events)} events in ${milliseconds(run.live?.ms ?? 0)}. ${sentence}`,
        tone,
      );
      replay.hidden = !page.replayers.has(model);
      replay.onclick = () => page.replayers.get(model)?.(run);
      relabel();
    } catch (error) {
      if (error instanceof Cancelled) return say(status, "Cancelled.");
      say(status, `${subject} did not run: ${reason(error)}. The rest of the page still works.`, "bad");
      write(button, `Retry: ${button.textContent}`.replace("Retry: Retry: ", "Retry: "));
    }
  });
}
