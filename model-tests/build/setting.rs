//! What the build scripts of the models read from the environment.

pub fn setting(name: &str, default: u64) -> Result<u64, String> {
    println!("cargo::rerun-if-env-changed={name}");
    let Ok(text) = std::env::var(name) else { return Ok(default) };
    text.parse().map_err(|error| format!("{name}={text}: {error}"))
}
