//! The package that the server loads, and the server's command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in the repository")
}

/// Writes a package with an empty `src/lib.rs`, and gives its folder. It is a workspace of its own,
/// so the server loads no more than a user's would.
pub fn create(scratch: &Path) -> PathBuf {
    let (folder, runtime) = (scratch.join("editor-project"), repository().join("workflow-runtime"));
    let manifest = format!(
        "[workspace]\n\
         [package]\nname = 'app'\nedition = '2024'\n\
         [dependencies]\nworkflow-runtime = {{ path = {runtime:?}, features = ['journal'] }}\n"
    );
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("src/lib.rs"), "").unwrap();
    fs::copy(repository().join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    folder
}

/// The command that starts rust-analyzer for the package in `folder`.
pub fn server(folder: &Path) -> Command {
    let script = repository().join("scripts/install-rust-analyzer");
    let installed = Command::new(script).stderr(Stdio::inherit()).output().unwrap();
    assert!(installed.status.success(), "rust-analyzer could not be installed");
    let toolchain = PathBuf::from(String::from_utf8(installed.stdout).unwrap().trim());

    let mut server = Command::new(toolchain.join("bin/rust-analyzer"));
    server
        .current_dir(folder)
        .env("RUST_SRC_PATH", toolchain.join("lib/rustlib/src/rust/library"))
        .env("CARGO_TARGET_DIR", folder.join("target"))
        // The server runs build scripts. With this, SQLite's does not compile the library.
        .env("LIBSQLITE3_SYS_USE_PKG_CONFIG", "1")
        .stderr(fs::File::create(folder.join("server.log")).unwrap());
    server
}
