//! An experiment's file, checked whole and unfolded into its cases.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use trendagg_core::Diagnostic;
use trendagg_figures::{Claim, Figure, Presentation, X};

use super::kinds::{self, Kind, Scene};
use super::sweep::{self, Parameters, Sweep, Value, read};
use crate::Registry;
use crate::verify::External;

/// All that makes an experiment. A worker gets the same, and unfolds it to the same cases.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Definition {
    pub name: String,
    pub text: String,
    pub quick: bool,
    /// The folder in which files of events are looked up.
    pub data: PathBuf,
    /// The names and command lines of `--external` engines.
    pub externals: Vec<(String, String)>,
    /// Those of `--engine`.
    pub engines: Vec<String>,
    /// In place of the file's own limits.
    pub time_limit: Option<f64>,
    pub repeats: Option<usize>,
}

pub(crate) struct Experiment {
    pub definition: Definition,
    pub presentation: Presentation,
    pub seed: u32,
    pub(super) peers: BTreeMap<String, Peer>,
    pub(super) cases: Vec<Case>,
}

/// One workload, for all its engines.
pub(super) struct Case {
    pub variant: String,
    pub x: X,
    pub engines: Vec<String>,
    /// Engines that are asked for their answer, and not timed.
    pub witnesses: Vec<String>,
    pub limits: Limits,
    pub kind: Box<dyn Kind>,
    /// Equal for equal workloads.
    pub digest: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Limits {
    /// For one pass over the events.
    pub seconds: f64,
    pub megabytes: u64,
    pub repeats: usize,
}

/// The most that a quick run allows.
const QUICK: Limits = Limits { seconds: 1.0, megabytes: u64::MAX, repeats: 2 };

impl Default for Limits {
    fn default() -> Self {
        Self { seconds: 10.0, megabytes: 8000, repeats: 5 }
    }
}

/// An outside program.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Peer {
    pub command: String,
    /// A command that succeeds where the program is installed.
    pub needs: Option<String>,
    /// What to do where it is not.
    #[serde(default)]
    pub install: String,
}

/// What is left of the file without its sweep and its workload.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Head {
    version: Option<Spanned<u32>>,
    title: String,
    #[serde(default)]
    about: String,
    seed: Option<u32>,
    #[serde(default)]
    external: BTreeMap<String, Spanned<Peer>>,
    #[serde(default)]
    figure: Vec<Spanned<Figure>>,
    #[serde(default)]
    claim: Vec<Spanned<Claim>>,
}

/// The parts of the file in which parameters are filled in.
struct Template<'a> {
    engines: Value<'a>,
    witnesses: Option<Value<'a>>,
    limits: Option<Value<'a>>,
    kind: &'static str,
    workload: Value<'a>,
}

impl Experiment {
    /// Reads the file's structure, which is all that a worker needs.
    pub(super) fn unfold(definition: Definition) -> Result<Self, Diagnostic> {
        Self::read(definition, None)
    }

    /// Reads the file, and tries every case's engines, flags and queries without running one.
    pub fn checked(definition: Definition, registry: &Registry) -> Result<Self, Diagnostic> {
        Self::read(definition, Some(registry))
    }

    fn read(definition: Definition, registry: Option<&Registry>) -> Result<Self, Diagnostic> {
        let text = definition.text.clone();
        let mut root = DeTable::parse(&text).map_err(|error| sweep::refusal(&error, 0..0))?.into_inner();
        let missing = |what: &str| Diagnostic::new(format!("the experiment has no {what}"), 0..0);
        let (full, quick) = (root.remove("sweep"), root.remove("quick"));
        let (engines, witnesses, limits) =
            (root.remove("engines"), root.remove("witnesses"), root.remove("limits"));
        let workload = kinds::NAMES.into_iter().find_map(|kind| Some((kind, root.remove(kind)?)));
        let head: Head = read(&Spanned::new(0..0, DeValue::Table(root)))?;
        if let Some(version) = head.version.as_ref().filter(|version| *version.get_ref() != 1) {
            return Err(Diagnostic::new("this program reads experiments of version 1", version.span()));
        }
        let (kind, workload) = workload.ok_or_else(|| missing("workload").help("add a [trends] table"))?;
        let template = Template {
            engines: engines.ok_or_else(|| missing("`engines`"))?,
            witnesses,
            limits,
            kind,
            workload,
        };
        let full = Sweep::default().overridden(&full.ok_or_else(|| missing("[sweep]"))?)?;
        let quick = quick.map_or(Ok(full.clone()), |quick| full.clone().overridden(&quick))?;

        let mut peers = BTreeMap::new();
        for (name, peer) in &head.external {
            let lines = [&peer.get_ref().command].into_iter().chain(&peer.get_ref().needs);
            lines
                .map(|line| line.parse::<External>())
                .try_for_each(|parsed| parsed.map(drop).map_err(at(peer.span())))?;
            peers.insert(name.clone(), peer.get_ref().clone());
        }
        for (name, command) in &definition.externals {
            peers.insert(name.clone(), Peer { command: command.clone(), ..Peer::default() });
        }
        let mut figures: Vec<_> = head.figure.iter().map(|figure| figure.get_ref().clone()).collect();
        figures.extend(figures.is_empty().then(|| Figure { metric: "seconds".into(), ..Figure::default() }));
        let presentation = Presentation {
            title: head.title.clone(),
            about: head.about.split_whitespace().collect::<Vec<_>>().join(" "),
            x_label: full.label.clone(),
            styles: BTreeMap::new(),
            figures,
            claims: head.claim.iter().map(|claim| claim.get_ref().clone()).collect(),
        };
        let mut experiment =
            Self { definition, presentation, seed: head.seed.unwrap_or(1), peers, cases: Vec::new() };
        let (full, quick) =
            (experiment.cases(&template, &full, registry)?, experiment.cases(&template, &quick, registry)?);
        head.check_names(&full, &template)?;
        experiment.cases = if experiment.definition.quick { quick } else { full };
        Ok(experiment)
    }

    fn cases(
        &self,
        template: &Template<'_>,
        sweep: &Sweep<'_>,
        registry: Option<&Registry>,
    ) -> Result<Vec<Case>, Diagnostic> {
        let mut cases: Vec<Case> = Vec::new();
        for parameters in sweep.cases()? {
            let case = self.case(template, &parameters, registry)?;
            if cases.iter().any(|earlier| earlier.variant == case.variant && earlier.x == case.x) {
                return Err(Diagnostic::new("this point comes twice", parameters["x"].span()));
            }
            cases.push(case);
        }
        Ok(cases)
    }

    fn case<'a>(
        &self,
        template: &Template<'a>,
        parameters: &Parameters<'a>,
        registry: Option<&Registry>,
    ) -> Result<Case, Diagnostic> {
        let filled = |value: &Value<'a>| {
            let mut value = value.clone();
            sweep::fill(&mut value, parameters).map(|()| value)
        };
        let x = read(&parameters["x"])?;
        if matches!(x, X::Number(size) if !size.is_finite()) {
            return Err(Diagnostic::new("a point must be finite", parameters["x"].span()));
        }
        let mut limits = Limits::default();
        if let Some(table) = &template.limits {
            limits = read(&filled(table)?)?;
            if !(1e-3..=1e6).contains(&limits.seconds) || limits.repeats == 0 || limits.megabytes == 0 {
                let message =
                    "`seconds` must be from 0.001 to 1000000, and `repeats` and `megabytes` at least 1";
                return Err(Diagnostic::new(message, table.span()));
            }
        }
        if self.definition.quick {
            limits = Limits { seconds: limits.seconds.min(QUICK.seconds), repeats: limits.repeats.min(QUICK.repeats), ..limits };
        }
        limits.seconds = self.definition.time_limit.unwrap_or(limits.seconds);
        limits.repeats = self.definition.repeats.unwrap_or(limits.repeats);
        let workload = filled(&template.workload)?;
        let kind = kinds::read(template.kind, &workload)?;
        let names = |list: &Value<'a>| read::<Vec<Spanned<String>>>(&filled(list)?);
        let mut engines = names(&template.engines)?;
        let witnesses = template.witnesses.as_ref().map_or(Ok(Vec::new()), names)?;
        let added = |name: &String| Spanned::new(template.engines.span(), name.clone());
        if kind.takes_other_engines() {
            let flags =
                self.definition.engines.iter().chain(self.definition.externals.iter().map(|it| &it.0));
            let new: Vec<_> =
                flags.filter(|name| engines.iter().all(|old| old.get_ref() != *name)).map(added).collect();
            engines.extend(new);
        }
        for (place, engine) in engines.iter().chain(&witnesses).enumerate() {
            if engines.iter().chain(&witnesses).take(place).any(|earlier| earlier == engine) {
                return Err(Diagnostic::new("this engine comes twice", engine.span()));
            }
        }
        if engines.is_empty() {
            return Err(Diagnostic::new("name at least one engine", template.engines.span()));
        }
        if let Some(registry) = registry {
            let scene = self.scene(registry, Path::new(""));
            kind.check(&scene).map_err(|fault| {
                let key = workload.get_ref().get(fault.key).unwrap_or(&workload);
                Diagnostic::new(fault.cause, key.span()).help(format!("this is at x = {x}"))
            })?;
            for engine in engines.iter().chain(&witnesses) {
                kind.check_engine(engine.get_ref(), &scene).map_err(at(engine.span()))?;
            }
        }
        let spelled = format!("{} {} {}", template.kind, self.seed, read::<toml::Value>(&workload)?);
        let plain = |names: Vec<Spanned<String>>| names.into_iter().map(Spanned::into_inner).collect();
        Ok(Case {
            variant: parameters.get("variant").map_or(Ok(String::new()), read)?,
            x,
            engines: plain(engines),
            witnesses: plain(witnesses),
            limits,
            kind,
            digest: digest(&spelled),
        })
    }

    pub(super) fn scene<'a>(&'a self, registry: &'a Registry, scratch: &'a Path) -> Scene<'a> {
        Scene { registry, peers: &self.peers, seed: self.seed, data: &self.definition.data, scratch }
    }

    /// How many points its record will have.
    pub fn size(&self) -> usize {
        self.cases.iter().map(|case| case.engines.len()).sum()
    }
}

impl Head {
    /// Figures and claims may name only what the full sweep has.
    fn check_names(&self, cases: &[Case], template: &Template<'_>) -> Result<(), Diagnostic> {
        let known = |engines: Vec<&String>, variants: Vec<&String>, xs: Vec<&X>| {
            let engine = engines.into_iter().find(|it| cases.iter().all(|case| !case.engines.contains(it)));
            let variant = variants.into_iter().find(|it| cases.iter().all(|case| case.variant != **it));
            let x = xs.into_iter().find(|it| cases.iter().all(|case| case.x != **it));
            let unknown =
                [("engine", engine.cloned()), ("variant", variant.cloned()), ("point", x.map(X::to_string))];
            let unknown = unknown.into_iter().find_map(|(what, name)| Some((what, name?)));
            unknown.map_or(Ok(()), |(what, name)| {
                Err(format!("this [{}] experiment has no {what} `{name}`", template.kind))
            })
        };
        for figure in &self.figure {
            let Figure { engines, variants, .. } = figure.get_ref();
            known(engines.iter().collect(), variants.iter().collect(), Vec::new())
                .map_err(at(figure.span()))?;
        }
        for claim in &self.claim {
            let Claim { of, to, variant, at: x, to_at, .. } = claim.get_ref();
            known(of.iter().chain(to).collect(), variant.iter().collect(), x.iter().chain(to_at).collect())
                .and_then(|()| claim.get_ref().check())
                .map_err(at(claim.span()))?;
        }
        Ok(())
    }
}

fn at(place: Range<usize>) -> impl FnOnce(String) -> Diagnostic {
    |cause| Diagnostic::new(cause, place)
}

/// FNV-1a, which unlike the standard hasher is the same in every release.
pub(super) fn digest(text: &str) -> String {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
}
