//! Which packages the manager is asked for together.

use crate::facts::packages::manager::Manager;
use crate::plan::supply::Package;

/// Packages that are installed with the same repositories.
#[derive(Default)]
pub struct Transaction {
    pub packages: Vec<Package>,
    /// The ids that yum enables for it.
    pub repositories: Vec<String>,
    pub is_later: bool,
}

impl Transaction {
    pub fn specs(&self) -> Vec<&str> {
        self.packages.iter().map(|package| package.spec.as_str()).collect()
    }

    pub fn pinned_names(&self) -> Vec<&str> {
        self.packages.iter().filter(|it| it.version.is_some()).map(|package| package.name.as_str()).collect()
    }

    /// The package that a manager means by this word of its output.
    pub fn find(&self, word: &str) -> Option<&Package> {
        let with = |text: fn(&Package) -> &String| self.packages.iter().find(|package| text(package) == word);
        with(|package| &package.spec).or_else(|| with(|package| &package.name))
    }
}

/// There is always one, which without packages only loads the metadata. apt has all its sources at all times.
pub fn transactions(lacking: &[Package], manager: Manager) -> Vec<Transaction> {
    let mut all: Vec<Transaction> = Vec::new();
    for package in lacking.iter().cloned() {
        let (repositories, is_later) = (package.repositories.clone(), package.is_later);
        let fits = |it: &&mut Transaction| {
            manager == Manager::Apt || (&it.repositories, it.is_later) == (&repositories, is_later)
        };
        match all.iter_mut().find(fits) {
            Some(transaction) => transaction.packages.push(package),
            None => all.push(Transaction { packages: vec![package], repositories, is_later }),
        }
    }
    if all.is_empty() { vec![Transaction::default()] } else { all }
}
