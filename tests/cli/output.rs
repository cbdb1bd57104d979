//! Whatever goes wrong while writing, the output is the old file or the whole new one.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;
use std::{io, thread};

use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::{Finished, SHADEFOLD, SHADERS, SPIRV, Sandbox};

#[test]
fn an_unwritable_output_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("folder/file", "old");
    sandbox.run("a.spv -o absent/out").exits(1, &["cannot write absent/out", "No such file"]);
    sandbox.run("a.spv -o folder").exits(1, &["cannot write folder", "directory"]);
    sandbox.run("a.spv -o absent/").exits(1, &["cannot write absent/", "directory"]);
    sandbox.run("a.spv --out-dir folder/file").exits(1, &["cannot write folder/file/a.spv"]);
    assert_eq!(sandbox.tree(""), ["a.spv", "b.ll", "folder/file"]);
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_file() {
    let sandbox = Sandbox::new();
    sandbox.write("out", "old");
    sandbox.shell("ulimit -f 1; $shadefold a.spv -o out").exits(1, &["cannot write out", "too large"]);
    assert_eq!(sandbox.read("out"), b"old");
    assert_eq!(sandbox.tree(""), ["a.spv", "b.ll", "out"]);
    sandbox.shell("$shadefold a.spv > /dev/full").exits(1, &["standard output", "No space left"]);
}

#[test]
fn a_closed_pipe_is_an_error_and_no_crash() {
    let sandbox = Sandbox::new();
    let closed = || io::pipe().unwrap().1;
    for arguments in [&["a.spv", "-S"][..], &["--list-passes"], &["--completions", "bash"]] {
        Finished::of(sandbox.command(SHADEFOLD).args(arguments).stdout(closed())).exits(1, &["Broken pipe"]);
    }
    Finished::of(sandbox.command(SHADEFOLD).args(["a.spv", "-stats", "-o", "out"]).stderr(closed())).ok();
    assert_eq!(sandbox.read("out"), sandbox.run("a.spv").ok());
}

#[test]
fn the_output_may_be_the_input() {
    let sandbox = Sandbox::new();
    for shader in SHADERS {
        let expected = sandbox.run(&format!("{shader} -O")).ok();
        sandbox.run(&format!("{shader} -O -o {shader}")).ok();
        assert_eq!(sandbox.read(shader), expected);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_input_is_replaced_only_by_a_file_that_has_reached_the_disk() {
    let sandbox = Sandbox::new();
    sandbox.write("disk.c", "#include <errno.h>\nint fsync(int file) { errno = EIO; return -1; }\n");
    sandbox.shell("cc -shared -fPIC disk.c -o disk.so; ln -s a.spv link").ok();
    let on_failing_disk = |arguments| sandbox.shell(&format!("LD_PRELOAD=./disk.so $shadefold -O {arguments}"));
    for arguments in ["a.spv -o a.spv", "a.spv -o link", "a.spv --out-dir .", "-o a.spv < a.spv"] {
        on_failing_disk(arguments).exits(1, &["cannot write", "Input/output error"]);
        assert_eq!(sandbox.read("a.spv"), *SPIRV);
    }
    on_failing_disk("a.spv -o b.ll").ok();
    assert_eq!(sandbox.tree(""), ["a.spv", "b.ll", "disk.c", "disk.so", "link"]);
}

#[test]
fn links_pipes_and_permissions_survive() {
    let sandbox = Sandbox::new();
    let expected = sandbox.run("a.spv").ok();
    let mode = |name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777;
    symlink("real", sandbox.path("link")).unwrap();
    sandbox.shell("umask 027; $shadefold a.spv -o link").ok();
    assert_eq!(mode("real"), 0o640);
    sandbox.shell("echo old > real; chmod 604 real; $shadefold a.spv -o link").ok();
    assert_eq!((mode("real"), sandbox.read("real")), (0o604, expected.clone()));
    assert!(sandbox.path("link").is_symlink());
    assert_eq!(sandbox.shell("mkfifo pipe; $shadefold a.spv -o pipe & cat pipe; test -p pipe").ok(), expected);
}

#[test]
fn an_interrupt_leaves_whole_files_and_no_others() {
    const FILES: usize = 300;
    let sandbox = Sandbox::new();
    let new = sandbox.run("a.spv").ok();
    for signal in [Signal::INT, Signal::TERM] {
        for index in 0..FILES {
            sandbox.write(format!("in/{index:03}.spv"), &*SPIRV);
            sandbox.write(format!("out/{index:03}.spv"), "old");
        }
        // Nobody writes to this input, so the run cannot end before the signal does.
        sandbox.shell("rm -f stall; mkfifo stall").ok();
        let mut command = sandbox.command(SHADEFOLD);
        let mut child = command.args(["in", "stall", "-j2", "--out-dir", "out"]).stdin(Stdio::null()).spawn().unwrap();
        while sandbox.read("out/000.spv") == b"old" && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(1));
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_eq!(sandbox.tree("out"), sandbox.tree("in"));
        for content in sandbox.tree("out").iter().map(|name| sandbox.read(format!("out/{name}"))) {
            assert!(content == b"old" || content == new);
        }
    }
}

#[test]
fn a_terminal_gets_a_progress_bar_and_no_binary() {
    let sandbox = Sandbox::new();
    let on_terminal =
        |arguments| sandbox.shell(&format!("TERM=xterm script -qec '$shadefold {arguments}' /dev/null >&2"));
    on_terminal("a.spv").exits(1, &["binary", "-S"]);
    on_terminal("a.spv --out-dir out").exits(0, &["/1 shaders"]);
    assert!(!sandbox.run("a.spv --out-dir out").exits(0, &[]).stderr.contains("/1 shaders"));
}
