use std::{any::TypeId, collections::BTreeMap};

use ts_rs::{Config, TS, TypeVisitor};

use super::{Error, Result};

/// Collects the declarations that some types need, for one TypeScript file.
pub(crate) struct Declarations {
    config: Config,
    by_name: BTreeMap<String, Declaration>,
    visited: Vec<TypeId>,
    clash: Option<String>,
}

struct Declaration {
    rust_name: &'static str,
    docs: String,
    source: String,
}

impl Declarations {
    pub(crate) fn new() -> Self {
        let config = Config::new().with_large_int("number");
        Self { config, by_name: BTreeMap::new(), visited: Vec::new(), clash: None }
    }

    /// Declares `T` and all that it refers to, and returns how to name it.
    pub(crate) fn add<T: TS + 'static + ?Sized>(&mut self) -> String {
        self.visit::<T>();
        T::name(&self.config)
    }

    /// The declarations, sorted by name.
    pub(crate) fn finish(self) -> Result<String> {
        if let Some(clash) = self.clash {
            return Err(Error::invalid(clash));
        }
        Ok(self.by_name.values().map(|it| format!("{}export {}\n\n", it.docs, it.source)).collect())
    }

    fn declare<T: TS + ?Sized>(&mut self) {
        let name = T::ident(&self.config);
        let rust_name = std::any::type_name::<T>();
        let source = T::decl(&self.config);
        match self.by_name.get(&name) {
            Some(other) if other.source != source => {
                self.clash = Some(format!(
                    "`{rust_name}` and `{}` would both be the TypeScript type `{name}`. \
                     Rename one with #[ts(rename = \"...\")].",
                    other.rust_name
                ));
            }
            Some(_) => {}
            None => {
                drop(self.by_name.insert(name, Declaration { rust_name, docs: T::docs().unwrap_or_default(), source }))
            }
        }
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if self.visited.contains(&TypeId::of::<T>()) {
            return;
        }
        self.visited.push(TypeId::of::<T>());
        if T::output_path().is_some() {
            self.declare::<T>();
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}
