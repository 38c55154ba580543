//! Follows each path, through any re-exports, to the module that defines what it names.

use crate::source::{Crate, Meaning, Mention, Path};

/// One module's use of something that another file defines.
pub struct Import<'a> {
    pub from: Place<'a>,
    pub to: Place<'a>,
    pub item: String,
    /// A re-export, or a module's bare name: it only leads the way to items.
    pub is_signpost: bool,
}

pub struct Place<'a> {
    pub file: &'a str,
    /// None for the crate's root.
    pub top_module: Option<&'a str>,
}

enum Target {
    Module(Path),
    Item(Path, String),
    OtherCrate,
}

/// The look-ups under way, since globs may lead back to where they began.
type Trail<'a> = &'a [(&'a [String], &'a str)];

impl Crate {
    pub fn imports(&self) -> Vec<Import<'_>> {
        let mut imports = Vec::new();
        for (from, module) in &self.modules {
            for (path, mention) in &module.mentions {
                let (to, item, is_signpost) = match (self.resolve(from, path, &[]), mention) {
                    (Target::Item(to, item), _) => (to, item, *mention == Mention::ReExport),
                    // In code, a lone name that a module has too is a variable's.
                    (Target::Module(_), Mention::Code) | (Target::OtherCrate, _) => continue,
                    (Target::Module(to), _) => (to, "*".into(), *mention != Mention::Glob),
                };
                let (from, to) = (self.place(from), self.place(&to));
                if from.file != to.file {
                    imports.push(Import { from, to, item, is_signpost });
                }
            }
        }
        imports
    }

    fn place(&self, module: &Path) -> Place<'_> {
        let (path, module) = self.modules.get_key_value(module).unwrap();
        Place { file: &module.file, top_module: path.first().map(String::as_str) }
    }

    fn resolve(&self, from: &[String], path: &[String], trail: Trail) -> Target {
        let mut module = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                // A function may share its name with the module that it is re-exported from.
                _ if index + 1 < path.len() && self.modules.contains_key(&child) => module = child,
                _ => match self.look_up(&module, name, from, trail) {
                    Some(Target::Module(next)) => module = next,
                    Some(target) => return target,
                    None if index == 0 => return Target::OtherCrate,
                    // A macro has defined it there.
                    None => return Target::Item(module, name.clone()),
                },
            }
        }
        Target::Module(module)
    }

    /// What `name` stands for in `module`, as far as the module `asker` may see.
    fn look_up(
        &self,
        module: &[String],
        name: &str,
        asker: &[String],
        trail: Trail,
    ) -> Option<Target> {
        if trail.contains(&(module, name)) {
            return None;
        }
        let trail = &[trail, &[(module, name)]].concat();
        let (scope, child) = (&self.modules[module], [module, &[name.into()]].concat());
        let own = scope.names.get(name).filter(|own| !own.is_private || asker.starts_with(module));
        match own.map(|own| &own.meaning) {
            Some(Meaning::Item) => Some(Target::Item(module.to_vec(), name.into())),
            Some(Meaning::Alias(path)) => Some(self.resolve(module, path, trail)),
            None if self.modules.contains_key(&child) => Some(Target::Module(child)),
            None => scope.globs.iter().find_map(|glob| match self.resolve(module, glob, trail) {
                Target::Module(source) => self.look_up(&source, name, module, trail),
                _ => None,
            }),
        }
    }
}
