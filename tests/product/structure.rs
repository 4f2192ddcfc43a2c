//! The rules of `docs/architecture.md`, checked against the source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The modules of the program. All others are the library's.
const PROGRAM: [&str; 7] = ["allocator", "cli", "main", "settings", "signals", "tui", "wording"];

type Module = Vec<String>;

/// Each module's text, without its tests.
fn modules() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let read = |file: std::path::PathBuf| {
        let name = file
            .strip_prefix(&root)
            .ok()?
            .to_str()?
            .strip_suffix(".rs")
            .filter(|name| !name.ends_with("tests"))?;
        let text = std::fs::read_to_string(&file).unwrap();
        let module = name.split('/').filter(|part| *part != "mod").map(String::from).collect();
        Some((module, text.split("#[cfg(test)]\nmod tests {").next()?.to_owned()))
    };
    files.filter_map(read).collect()
}

/// `a::{b, c::{d, e}}` as `a::b`, `a::c::d` and `a::c::e`.
fn paths(tree: &str) -> Vec<Module> {
    let (mut found, mut open, mut path) = (Vec::new(), vec![Module::new()], Module::new());
    for token in tree.split_inclusive(['{', '}', ',']).chain([","]) {
        let words = token
            .trim_end_matches(['{', '}', ','])
            .split("::")
            .filter_map(|word| word.split_whitespace().next());
        path.extend(words.map(String::from));
        let whole = [open[open.len() - 1].clone(), path.clone()].concat();
        match token.chars().last() {
            Some('{') => open.push(whole),
            Some('}' | ',') => found.extend((!path.is_empty()).then_some(whole)),
            _ => continue,
        }
        open.truncate(open.len() - usize::from(token.ends_with('}')));
        path.clear();
    }
    found
}

/// The paths that a module's `use` or `pub use` lines name, from the crate's root.
fn uses(module: &Module, text: &str, keyword: &str) -> Vec<Module> {
    let absolute = |path: Module| {
        let ups = path.iter().take_while(|part| *part == "super").count();
        match &*path[0] {
            "crate" => path[1..].to_vec(),
            "self" => [module, &path[1..]].concat(),
            _ => [&module[..module.len() - ups], &path[ups..]].concat(),
        }
    };
    text.split(keyword)
        .skip(1)
        .flat_map(|rest| paths(rest.split(';').next().unwrap()))
        .map(absolute)
        .collect()
}

/// The module that defines what `path` names, through any re-export.
fn definer(all: &BTreeMap<Module, String>, path: &[String]) -> Option<Module> {
    let length = (1..=path.len()).rev().find(|&length| all.contains_key(&path[..length]))?;
    let module = path[..length].to_vec();
    let exports =
        ["\npub use ", "\npub(crate) use "].map(|keyword| uses(&module, &all[&module], keyword)).concat();
    let export =
        exports.into_iter().find(|export| export.last() == path.get(length) && export.len() > length + 1);
    export.map_or(Some(module), |export| definer(all, &export))
}

#[test]
fn no_two_files_import_each_other() {
    let all = modules();
    let imports = |(module, text): (&Module, &String)| {
        let found = uses(module, text, "\nuse ").into_iter().filter_map(|path| definer(&all, &path));
        found.filter(|other| other != module).map(|other| (module.clone(), other)).collect::<Vec<_>>()
    };
    let edges: BTreeSet<(Module, Module)> = all.iter().flat_map(imports).collect();
    let both_ways =
        edges.iter().filter(|(from, to)| from < to && edges.contains(&(to.clone(), from.clone())));
    let both_ways: Vec<String> =
        both_ways.map(|(from, to)| format!("{} and {}", from.join("/"), to.join("/"))).collect();
    assert!(edges.len() > 500 && both_ways.is_empty(), "{} imports: {both_ways:#?}", edges.len());
}

#[test]
fn the_library_names_no_flag() {
    for (module, text) in modules().iter().filter(|(module, _)| !PROGRAM.contains(&&*module[0])) {
        let flag =
            text.split("--").skip(1).find(|rest| rest.starts_with(|first: char| first.is_ascii_lowercase()));
        assert_eq!(flag.and_then(|rest| rest.lines().next()), None, "in {module:?}");
    }
}

#[test]
fn the_architecture_names_every_folder() {
    let text = include_str!("../../docs/architecture.md");
    for module in modules().keys().filter(|module| module.len() > 1) {
        assert!(text.contains(&format!("`{}/`", module[0])), "{}", module[0]);
    }
}
