//! The table of modules in `docs/architecture.md` is true.

use std::collections::BTreeMap;
use std::path::Path;

use crate::harness::files_below;

fn names(cell: &str) -> Vec<&str> {
    cell.split('`').skip(1).step_by(2).map(|name| name.trim_end_matches('/')).collect()
}

/// The modules that `source` names after `crate::`.
fn used(source: &str) -> impl Iterator<Item = &str> {
    let paths = source.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(|path| path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
}

#[test]
fn each_module_uses_only_what_its_row_allows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let table = page.split("## Modules").nth(1).unwrap().lines().skip_while(|line| !line.starts_with("|---")).skip(1);
    let (mut allowed, mut above, mut for_anyone) = (BTreeMap::new(), Vec::new(), Vec::new());
    for row in table.take_while(|line| line.starts_with('|')) {
        let cells: Vec<&str> = row.split('|').collect();
        let own = names(cells[1]);
        if above.is_empty() {
            for_anyone.clone_from(&own);
        }
        above.extend(&own);
        let others = if cells[3].contains("all above") { above.clone() } else { names(cells[3]) };
        allowed.extend(own.iter().map(|module| (*module, [&own[..], &for_anyone, &others].concat())));
    }

    let mut crossings = Vec::new();
    for file in files_below(&root.join("src")).iter().filter(|file| file.extension().is_some_and(|kind| kind == "rs")) {
        let path = file.strip_prefix(root.join("src")).unwrap().to_str().unwrap();
        let module = path.split(['/', '.']).next().unwrap();
        if !matches!(module, "lib" | "main") && !path.starts_with("embed/encoder/") {
            let (source, allowed) = (std::fs::read_to_string(file).unwrap(), allowed.get(module).expect(module));
            crossings
                .extend(used(&source).filter(|name| !allowed.contains(name)).map(|name| format!("{path}: {name}")));
        }
    }
    assert_eq!(crossings, [""; 0]);
}
