//! Gives the crate a digest of its own source, as `SIMREEL_FINGERPRINT`.

use std::path::{Path, PathBuf};
use std::{fs, io};

fn files_under(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(Vec::from_iter(
            path.extension().is_some_and(|extension| extension == "rs").then(|| path.to_owned()),
        ));
    }
    let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    Ok(entries.iter().map(|entry| files_under(entry)).collect::<io::Result<Vec<_>>>()?.concat())
}

fn main() -> io::Result<()> {
    // This is FNV-1a, which unlike the standard library's hasher is the same in every release of Rust.
    let mut digest: u64 = 0xcbf2_9ce4_8422_2325;
    for file in files_under(Path::new("src"))? {
        for byte in fs::read(file)?.into_iter().filter(|&byte| byte != b'\r') {
            digest = (digest ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=SIMREEL_FINGERPRINT={digest:016x}");
    Ok(())
}
