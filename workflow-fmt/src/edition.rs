//! The edition that `cargo fmt` would pass to rustfmt.

use std::fs;
use std::path::Path;

use toml::{Table, Value};

/// The edition of the package that holds a folder, if any does.
pub fn of_package(folder: &Path) -> Result<Option<String>, String> {
    let Some((root, package)) = nearest(folder, "package")? else { return Ok(None) };
    match package.get("edition") {
        None => Ok(Some("2015".to_owned())),
        Some(Value::String(edition)) => Ok(Some(edition.clone())),
        Some(_) => inherited(root, &package).map(Some),
    }
}

/// For `edition.workspace = true`.
fn inherited(root: &Path, package: &Value) -> Result<String, String> {
    let folder = root.join(package.get("workspace").and_then(Value::as_str).unwrap_or_default());
    let edition = nearest(&folder, "workspace")?.and_then(|(_, workspace)| {
        Some(workspace.get("package")?.get("edition")?.as_str()?.to_owned())
    });
    edition.ok_or_else(|| {
        let manifest = root.join("Cargo.toml");
        format!("{} inherits its edition, but no workspace gives one", manifest.display())
    })
}

/// The first manifest from `folder` upwards that has a section: its folder, and that section.
fn nearest<'a>(folder: &'a Path, section: &str) -> Result<Option<(&'a Path, Value)>, String> {
    for folder in folder.ancestors() {
        let path = folder.join("Cargo.toml");
        if !path.is_file() {
            continue;
        }
        let unreadable = |cause: &str| format!("cannot read {}: {cause}", path.display());
        let text = fs::read_to_string(&path).map_err(|error| unreadable(&error.to_string()))?;
        let mut manifest = text.parse::<Table>().map_err(|error| unreadable(error.message()))?;
        if let Some(section) = manifest.remove(section) {
            return Ok(Some((folder, section)));
        }
    }
    Ok(None)
}
