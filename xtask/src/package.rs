//! Packages the command's crates, installs it from those packages alone, and uses it outside the checkout.

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

const TABLE: &str = "CREATE TABLE t (id UInt64, n UInt8) ENGINE = MergeTree ORDER BY id;";

pub fn check(shell: &Shell) -> Result<()> {
    let (checkout, folder) = (shell.current_dir(), shell.create_temp_dir()?);
    let target = checkout.join(shell.var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let tree =
        cmd!(shell, "cargo tree --locked --package partscope --edges normal --prefix none --no-dedupe").read()?;
    let mut crates: Vec<_> = tree.split_whitespace().filter(|word| word.starts_with("partscope")).collect();
    crates.sort_unstable();
    crates.dedup();
    let selection = crates.iter().map(|name| format!("--package={name}"));
    cmd!(shell, "cargo package --locked --allow-dirty --no-verify {selection...}").run()?;

    shell.change_dir(folder.path());
    let version = env!("CARGO_PKG_VERSION");
    let mut patches = Vec::new();
    for name in crates {
        // With the package's own fixed times, Cargo would take the files for those of the last run.
        cmd!(shell, "tar -xmzf {target}/package/{name}-{version}.crate").quiet().run()?;
        for file in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"] {
            ensure!(shell.path_exists(format!("{name}-{version}/{file}")), "the package {name} lacks {file}");
        }
        if name != "partscope" {
            patches.push(format!("--config=patch.crates-io.{name}.path='{name}-{version}'"));
        }
    }
    // A package has none of the workspace's profiles.
    let profile =
        ["--config=profile.dev.debug=false", "--config=profile.dev.package.naive-cityhash.overflow-checks=false"];
    cmd!(
        shell,
        "cargo install --debug --path partscope-{version} --root . --target-dir {target} {patches...} {profile...}"
    )
    .run()?;

    let partscope = folder.path().join("bin/partscope");
    let answer =
        cmd!(shell, "{partscope} run -").stdin(format!("{TABLE} INSERT INTO t VALUES (1, 2); SELECT * FROM t"));
    ensure!(answer.read()? == "1\t2", "the script gives a wrong answer");
    cmd!(shell, "{partscope} check partscope-scenarios-{version}/rollback.md").run()?;
    let (patch, rollback) = ("ALTER TABLE t UPDATE n = 1 WHERE n = 0", "ALTER TABLE t UPDATE n = 0 WHERE n = 1");
    let review = cmd!(shell, "{partscope} review --setup - --patch {patch} --rollback {rollback}").stdin(TABLE);
    ensure!(review.ignore_status().output()?.status.code() == Some(4), "the review finds no hazard");
    eprintln!("The packages in {} install and work.", target.join("package").display());
    Ok(())
}
