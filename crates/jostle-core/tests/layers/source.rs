//! A crate's modules, with the names that each declares and the paths that each mentions.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Item, UseTree, Visibility};

/// The segments of a path. A module's own path is from the crate's root, whose path is empty.
pub type Path = Vec<String>;

/// What a name stands for in the module that declares it.
pub enum Meaning {
    Item,
    /// `use path;`
    Alias(Path),
}

pub struct Name {
    pub meaning: Meaning,
    pub is_private: bool,
}

/// How a module mentions a path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mention {
    Code,
    Use,
    Glob,
    ReExport,
}

#[derive(Default)]
pub struct Module {
    pub file: String,
    pub names: BTreeMap<String, Name>,
    pub globs: Vec<Path>,
    pub mentions: BTreeSet<(Path, Mention)>,
}

pub struct Crate {
    pub modules: BTreeMap<Path, Module>,
}

/// Gives the text of a file under `src`, if there is one.
type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Crate {
    /// Reads the file `root`, and every module that it leads to.
    pub fn parse(root: &str, read: Read) -> Option<Self> {
        let mut parsed = Self { modules: BTreeMap::new() };
        parsed.add(Path::new(), root, &items(root, read)?, read);
        Some(parsed)
    }

    fn add(&mut self, path: Path, file: &str, contents: &[Item], read: Read) {
        let mut module = Module { file: file.into(), ..Module::default() };
        for item in contents {
            let Item::Mod(child) = item else {
                module.declare(item);
                module.visit_item(item);
                continue;
            };
            let path = [&path[..], &[child.ident.to_string()]].concat();
            if let Some((_, inline)) = &child.content {
                self.add(path, file, inline, read);
            } else {
                let files = [".rs", "/mod.rs"].map(|ending| path.join("/") + ending);
                let found = files.iter().find_map(|file| Some((file, items(file, read)?)));
                let (file, contents) = found.unwrap_or_else(|| panic!("found none of {files:?}"));
                self.add(path, file, &contents, read);
            }
        }
        self.modules.insert(path, module);
    }
}

fn items(file: &str, read: Read) -> Option<Vec<Item>> {
    Some(syn::parse_file(&read(file)?).unwrap_or_else(|error| panic!("{file}: {error}")).items)
}

impl Module {
    fn declare(&mut self, item: &Item) {
        let (name, visibility) = match item {
            Item::Const(item) => (&item.ident, &item.vis),
            Item::Enum(item) => (&item.ident, &item.vis),
            Item::Fn(item) => (&item.sig.ident, &item.vis),
            Item::Static(item) => (&item.ident, &item.vis),
            Item::Struct(item) => (&item.ident, &item.vis),
            Item::Trait(item) => (&item.ident, &item.vis),
            Item::Type(item) => (&item.ident, &item.vis),
            Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => (name, &Visibility::Inherited),
            _ => return,
        };
        let is_private = matches!(visibility, Visibility::Inherited);
        self.names.insert(name.to_string(), Name { meaning: Meaning::Item, is_private });
    }

    fn add_use(&mut self, prefix: &[String], tree: &UseTree, is_private: bool) {
        let with = |last: &syn::Ident| match last.to_string() {
            last if last == "self" && !prefix.is_empty() => prefix.to_vec(),
            last => [prefix, &[last]].concat(),
        };
        let (path, rename) = match tree {
            UseTree::Path(step) => return self.add_use(&with(&step.ident), &step.tree, is_private),
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(prefix, tree, is_private));
            }
            UseTree::Glob(_) => {
                let mention = if is_private { Mention::Glob } else { Mention::ReExport };
                self.mentions.insert((prefix.to_vec(), mention));
                return self.globs.push(prefix.to_vec());
            }
            UseTree::Name(leaf) => (with(&leaf.ident), None),
            UseTree::Rename(leaf) => (with(&leaf.ident), Some(leaf.rename.to_string())),
        };
        let mention = if is_private { Mention::Use } else { Mention::ReExport };
        self.mentions.insert((path.clone(), mention));
        let name = rename.unwrap_or_else(|| path[path.len() - 1].clone());
        self.names.entry(name).or_insert(Name { meaning: Meaning::Alias(path), is_private });
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&[], &item.tree, matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path.segments.iter().map(|segment| segment.ident.to_string());
        self.mentions.insert((segments.collect(), Mention::Code));
        visit::visit_path(self, path);
    }

    /// The arguments of a macro or an attribute have no grammar, so any `a::b` counts as a path.
    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        let (mut paths, mut gap) = (Vec::<Path>::new(), String::new());
        for token in tokens.clone() {
            match token {
                TokenTree::Ident(name) => {
                    match (gap.as_str(), paths.last_mut()) {
                        ("::", Some(path)) => path.push(name.to_string()),
                        (".", _) => {}
                        _ => paths.push(vec![name.to_string()]),
                    }
                    gap.clear();
                }
                TokenTree::Punct(mark) => gap.push(mark.as_char()),
                TokenTree::Group(group) => self.visit_token_stream(&group.stream()),
                TokenTree::Literal(_) => {}
            }
        }
        self.mentions.extend(paths.into_iter().map(|path| (path, Mention::Code)));
    }

    /// `pub(in crate::peer)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}
