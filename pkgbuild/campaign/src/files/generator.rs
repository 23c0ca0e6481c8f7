//! `generator`: where the attempts come from.

use recipe::mutate::Operator;
use serde::Deserialize;

use super::cells::{self, Cells};
use super::folder::Folder;
use super::yaml::{Source, Text};
use super::{Error, Generator, llm, raw_diff};

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Inputs,
    Manual,
    RawDiff,
    Mutation,
    Llm,
}

const TYPES: [(&str, Type); 5] = [
    ("inputs", Type::Inputs),
    ("manual", Type::Manual),
    ("raw-diff", Type::RawDiff),
    ("mutation", Type::Mutation),
    ("llm", Type::Llm),
];

/// The keys of every type, because a tagged enum would lose their lines.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Raw {
    r#type: Option<Text>,
    manifest: Option<Text>,
    directory: Option<Text>,
    baseline: Option<Text>,
    sources: Option<Vec<Text>>,
    seed: Option<Text>,
    operators: Option<Vec<Text>>,
    provider: Option<Text>,
    model: Option<Text>,
    max_cost_usd: Option<Text>,
    base_url: Option<Text>,
    api_key_env: Option<Text>,
    temperature: Option<Text>,
    prices_path: Option<Text>,
}

impl Raw {
    /// The generator and its baseline.
    pub fn check(self, source: &Source, folder: &Folder) -> Result<(Generator, String), Error> {
        let kind = self.r#type.as_ref().map(|text| source.choice(text, "generator.type", &TYPES));
        let kind = kind.transpose()?.unwrap_or(Type::Inputs);
        self.refuse_foreign_keys(source, kind)?;
        let baseline =
            self.baseline.as_ref().map(|text| folder.file(source, "generator.baseline", text));
        let baseline = baseline.transpose()?.map(|file| file.path);
        let manifest =
            || folder.named(source, "generator.manifest", self.manifest.as_ref(), "inputs.yml");
        let generator = match kind {
            Type::RawDiff => {
                let file = manifest()?;
                let cells = raw_diff::manifest(&file.path, folder)?;
                Generator::RawDiff { manifest: file.as_written, cells }
            }
            Type::Inputs => {
                let file = manifest()?;
                let manifest = cells::manifest(&file.path, folder)?;
                let generator = Generator::Inputs {
                    manifest: file.as_written,
                    template: manifest.template,
                    cells: manifest.cells,
                };
                return Ok((generator, manifest.baseline));
            }
            Type::Manual => {
                let found = folder.named(
                    source,
                    "generator.directory",
                    self.directory.as_ref(),
                    "manual",
                )?;
                let mut cells = Cells::default();
                let ignored = cells.add_directory(&found.path, folder)?;
                Generator::Manual { directory: found.as_written, cells: cells.list, ignored }
            }
            Type::Mutation => self.mutation(source, folder)?,
            Type::Llm => {
                let keys = llm::Keys {
                    provider: self.provider,
                    model: self.model,
                    max_cost_usd: self.max_cost_usd,
                    base_url: self.base_url,
                    api_key_env: self.api_key_env,
                    temperature: self.temperature,
                    prices_path: self.prices_path,
                };
                Generator::Llm(llm::check(keys, source, folder)?)
            }
        };
        Ok((generator, cells::baseline(baseline, folder)?))
    }

    fn refuse_foreign_keys(&self, source: &Source, kind: Type) -> Result<(), Error> {
        let keys = [
            ("manifest", self.manifest.as_ref().filter(|_| kind != Type::RawDiff), "inputs"),
            ("directory", self.directory.as_ref(), "manual"),
            ("baseline", self.baseline.as_ref(), "manual"),
            ("sources", self.sources.iter().flatten().next(), "mutation"),
            ("seed", self.seed.as_ref(), "mutation"),
            ("operators", self.operators.iter().flatten().next(), "mutation"),
            ("provider", self.provider.as_ref(), "llm"),
            ("model", self.model.as_ref(), "llm"),
            ("max_cost_usd", self.max_cost_usd.as_ref(), "llm"),
            ("base_url", self.base_url.as_ref(), "llm"),
            ("api_key_env", self.api_key_env.as_ref(), "llm"),
            ("temperature", self.temperature.as_ref(), "llm"),
            ("prices_path", self.prices_path.as_ref(), "llm"),
        ];
        for (key, value, owner) in keys {
            if let Some(text) = value.filter(|_| !TYPES.contains(&(owner, kind))) {
                let cause =
                    format!("only `type: {owner}` takes this key; remove it or change the type");
                return Err(source.at(text, &format!("generator.{key}"), cause));
            }
        }
        Ok(())
    }

    fn mutation(self, source: &Source, folder: &Folder) -> Result<Generator, Error> {
        let key = "generator.sources";
        let paths = self.sources.filter(|paths| !paths.is_empty());
        let mut cells = Cells::default();
        for text in source.required(paths, key, "list the recipes to mutate")? {
            let found = folder.named(source, key, Some(&text), "")?;
            if found.path.is_dir() {
                cells.add_directory(&found.path, folder)?;
            } else {
                cells.add_file(found.as_written.as_ref(), &found.path)?;
            }
        }
        let seed = self.seed.map(|text| source.number(&text, "generator.seed", 0..=u64::MAX));
        let known = Operator::ALL.map(|operator| (operator.name(), operator));
        let operators = match self.operators.filter(|names| !names.is_empty()) {
            Some(names) => {
                let operator = |name| source.choice(name, "generator.operators", &known);
                names.iter().map(operator).collect::<Result<_, _>>()?
            }
            None => Operator::ALL.into(),
        };
        Ok(Generator::Mutation {
            sources: cells.list,
            seed: seed.transpose()?.unwrap_or(0),
            operators,
        })
    }
}
