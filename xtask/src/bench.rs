//! Timing the site beside real ClickHouse in WebAssembly. The runner itself is in bench/.

use std::path::{self, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::tools;

const PEER: &str = "chdb-wasm";
const PEER_VERSION: &str = "0.4.0";
const RUNNER: &str = "target/bench/main.mjs";

/// Paths are relative to where the user stands. With none, every workload in bench/.
pub fn workloads(shell: &Shell, given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if given.is_empty() {
        let files = shell.read_dir("bench")?.into_iter();
        return Ok(files.filter(|file| file.extension().is_some_and(|extension| extension == "sql")).collect());
    }
    let locate = |file: &PathBuf| {
        ensure!(file.is_file(), "there is no workload {}", file.display());
        Ok(path::absolute(file)?)
    };
    given.iter().map(locate).collect()
}

/// The site must have been built.
pub fn run(shell: &Shell, workloads: &[PathBuf]) -> Result<()> {
    let root = tools::cache()?.join(format!("{PEER}-{PEER_VERSION}"));
    let peer = root.join("node_modules").join(PEER).join("dist");
    if !shell.path_exists(&peer) {
        shell.create_dir(&root)?;
        cmd!(shell, "npm install --no-audit --no-fund --prefix {root} {PEER}@{PEER_VERSION}").run()?;
    }
    shell.copy_file("bench/peer.html", peer.join("index.html"))?;
    cmd!(
        shell,
        "esbuild bench/main.ts --bundle --packages=external --format=esm --log-level=warning --outfile={RUNNER}"
    )
    .quiet()
    .run()?;
    Ok(cmd!(shell, "node {RUNNER} {peer} {workloads...}").quiet().run()?)
}
