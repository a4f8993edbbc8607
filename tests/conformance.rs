//! Each script in cases/ must print, byte for byte, what ClickHouse printed for it.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use cluster::{Profile, World};
use libtest_mimic::{Arguments, Failed, Trial};
use partscope_tests::with_big_stack;

fn main() -> ExitCode {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/cases")).expect("the cases are checked in");
    let mut scripts: Vec<_> = folder.map(|entry| entry.expect("the folder can be listed").path()).collect();
    scripts.retain(|path| path.extension().is_some_and(|extension| extension == "sql"));
    scripts.sort();
    let trials = scripts.into_iter().map(|script| {
        let name = script.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Trial::test(name, move || with_big_stack(|| check(&script)))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn check(path: &Path) -> Result<(), Failed> {
    let script = fs::read_to_string(path)?;
    let reference = fs::read(path.with_extension("reference"))
        .map_err(|error| format!("no reference ({error}): run `cargo xtask record {}`", path.display()))?;
    let (printed, result) = session::run_script(&mut World::new(Profile::Local), &script);
    if let Err(error) = result {
        let before = &script[..error.span.map_or(0, |span| span.start)];
        return Err(format!("{}:{}: {error}", path.display(), before.matches('\n').count() + 1).into());
    }
    if printed == reference {
        return Ok(());
    }
    let common = printed.iter().zip(&reference).take_while(|(ours, theirs)| ours == theirs).count();
    let line = printed[..common].iter().filter(|&&byte| byte == b'\n').count();
    let [ours, theirs] = [&printed, &reference]
        .map(|text| String::from_utf8_lossy(text).lines().nth(line).unwrap_or("(the end)").to_owned());
    Err(format!("line {} of the reference differs\nClickHouse: {theirs}\n     model: {ours}", line + 1).into())
}
