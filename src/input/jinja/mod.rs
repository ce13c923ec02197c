//! Turns a value as it was written into what a task would see: Jinja with native types, as in ansible-core 2.19.

mod collections;
mod filters;
mod functions;
mod host_vars;
mod network;
mod regexes;
mod scope;
mod shared;
mod source;
mod strings;
mod variables;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

pub use host_vars::HostVars;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior, Value as Jinja};
use scope::{Evaluation, Read, Scope, invalid};
use serde_json::Value as Json;
pub use shared::Shared;
pub use source::is_template;
pub use variables::{Rank, Variables};

use super::lints;
use super::value::{MAX_DEPTH, Value};
use crate::util::memory;
use crate::util::secret;
use crate::util::threads::lock;

/// Ends the cause of an error for want of a fact or of a task's result.
pub const KNOWN_LATER: &str = "is known only while Ansible runs";
/// Each level takes stack, and a pool's threads have little.
const MAX_CHAIN: usize = 24;
const MAX_TEXT: usize = 16 << 20;
/// A result that took more steps is kept for the other hosts.
const WORTH_KEEPING: usize = 100;
/// The loader takes a template's text for its name. The mark keeps `include` from doing so.
const NAME_MARK: char = '\0';

/// Ends in `KNOWN_LATER`, written out so that the sentence is translated as a whole.
pub fn known_later(name: &str) -> String {
    format!("\"{name}\" is known only while Ansible runs")
}

/// Shared by the hosts of one input, for which it keeps results.
pub struct Engine {
    environment: Environment<'static>,
    members: Mutex<HashMap<String, Jinja>>,
    kept: Mutex<HashMap<Arc<str>, Arc<Kept>>>,
}

/// Never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot work out {variable}: {cause}")]
pub struct RenderError {
    pub variable: String,
    pub cause: String,
    pub kind: RenderErrorKind,
    /// The variable, or the dotted path, in which it went wrong.
    blamed: Option<Arc<str>>,
}

impl RenderError {
    pub fn unknown(variable: &str, cause: String) -> Self {
        Self { variable: variable.into(), cause, kind: RenderErrorKind::Unknown, blamed: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RenderErrorKind {
    /// A variable or a key is not defined, so Ansible stops there too.
    Undefined,
    /// It needs a fact that was not read, or the template is broken or beyond this engine.
    Unknown,
}

/// A template's result, which holds for every host that has the same values in `reads`.
/// Without it, a list of all addresses would cost the square of the number of hosts.
struct Kept {
    reads: Vec<Read>,
    result: Result<Jinja, String>,
}

impl Default for Engine {
    fn default() -> Self {
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_debug(false);
        environment.set_recursion_limit(40);
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).build().unwrap_or_default());
        environment.set_unknown_method_callback(functions::call_method);
        environment.set_loader(|name| {
            let rewrite = |template| source::rewrite(template).ok_or_else(|| invalid("an expression is too long"));
            name.strip_prefix(NAME_MARK).map(rewrite).transpose()
        });
        environment.set_formatter(|out, state, value| {
            let scope = Scope::of(state)?;
            scope.progress().printed.push(value.clone());
            // Spelling out a list or mapping would render parts that nobody has asked for.
            let text = if is_one_expression(state.name()) { String::new() } else { spell(value)? };
            scope.spend(text.len() / 32)?;
            out.write_str(&text).map_err(Error::from)
        });
        functions::add_to(&mut environment);
        filters::add_to(&mut environment);
        collections::add_to(&mut environment);
        strings::add_to(&mut environment);
        regexes::add_to(&mut environment);
        network::add_to(&mut environment);
        Self { environment, members: Mutex::default(), kept: Mutex::default() }
    }
}

fn is_one_expression(template: &str) -> bool {
    let inside = template.trim_start_matches(NAME_MARK).strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
    inside.is_some_and(|inside| !inside.contains("}}"))
}

/// A value as it appears inside text.
fn spell(value: &Jinja) -> Result<String, Error> {
    Ok(if value.is_none() || value.is_undefined() { String::new() } else { settle(value, 0)?.to_string() })
}

fn evaluate(
    vars: &HostVars,
    name: &str,
    find: impl FnOnce(&Scope) -> Option<Jinja>,
) -> Result<Option<Json>, RenderError> {
    let evaluation = Arc::new(Evaluation { engine: vars.engine.clone(), progress: Mutex::default() });
    let host = vars.variables.clone();
    let scope = Scope { evaluation, host, reads: Arc::default(), depth: 0, variable: name.into() };
    let outcome = memory::limited(name, || find(&scope).map(|value| to_json(&value)).transpose());
    // What was printed may hold the scope, which holds what was printed.
    scope.progress().printed.clear();
    let outcome = outcome.map_err(|error| (explain(&scope, &error), error.kind() == ErrorKind::UndefinedError));
    let mut progress = scope.progress();
    progress.failure.take().map_or(outcome, |cause| Err((cause, false))).map_err(|(cause, is_undefined)| {
        let is_certain = is_undefined && progress.awaited_fact.is_none();
        RenderError {
            variable: name.into(),
            cause: secret::redact(&cause).into_owned(),
            kind: if is_certain { RenderErrorKind::Undefined } else { RenderErrorKind::Unknown },
            blamed: progress.blamed.take(),
        }
    })
}

fn is_same(one: Option<&Value>, other: Option<&Value>) -> bool {
    one.zip(other).map_or(one.is_none() && other.is_none(), |(one, other)| one.is_same(other))
}

fn follow(scope: &Scope, path: &str) -> Option<Jinja> {
    let mut steps = path.split('.');
    let mut value = scope.variable(steps.next()?)?;
    for step in steps {
        value = match value.kind() {
            ValueKind::Undefined | ValueKind::Invalid => break,
            ValueKind::Map => value.as_object()?.get_value(&step.into())?,
            ValueKind::Seq => value.as_object()?.get_value(&step.parse::<usize>().ok()?.into())?,
            _ => return None,
        };
    }
    (!functions::is_omitted(&value)).then_some(value)
}

/// A template that uses something undefined is undefined itself, so that `default` can step in.
fn render(scope: &Scope, template: &Arc<str>) -> Jinja {
    if scope.depth >= MAX_CHAIN {
        let cause = format!("{} refers to itself, or through more than {MAX_CHAIN} variables", scope.variable);
        return scope.fail(cause).into();
    }
    let engine = &scope.evaluation.engine;
    let kept = lock(&engine.kept).get(template).cloned();
    let holds = |(name, value): &Read| is_same(scope.host.written(name).as_ref(), value.as_ref());
    if let Some(kept) = kept.filter(|kept| kept.reads.iter().all(holds)) {
        lock(&scope.reads).extend(kept.reads.iter().cloned());
        return kept.result.clone().unwrap_or_else(|cause| scope.fail(cause).into());
    }

    let (reads_before, steps_before) = (lock(&scope.reads).len(), scope.progress().steps);
    let outer_fact = scope.progress().awaited_fact.take();
    let value = match render_afresh(scope, template) {
        Ok(value) => value,
        Err(error) if error.kind() == ErrorKind::UndefinedError && !may_be_password(scope, template) => {
            Jinja::UNDEFINED
        }
        Err(_) if scope.progress().failure.is_some() => invalid("failed").into(),
        Err(_) if may_be_password(scope, template) => {
            let cause = "has \"{{\", \"{%\" or \"{#\" in it, so Ansible takes it for a template; mark it !unsafe";
            scope.fail(format!("{} {cause}", scope.variable)).into()
        }
        Err(error) => scope.fail(explain(scope, &error)).into(),
    };
    let mut progress = scope.progress();
    progress.awaited_fact = progress.awaited_fact.take().filter(|_| value.is_undefined()).or(outer_fact);
    let is_costly = progress.steps - steps_before > WORTH_KEEPING;
    // Further in, a failure may be due to what the outer templates have used up.
    let failure = progress.failure.clone().filter(|_| scope.depth == 0);
    drop(progress);

    if is_costly && let Some(result) = failure.map(Err).or_else(|| settle(&value, 0).ok().map(Ok)) {
        let reads: HashMap<_, _> = lock(&scope.reads)[reads_before..].iter().cloned().collect();
        lock(&engine.kept).insert(template.clone(), Arc::new(Kept { reads: reads.into_iter().collect(), result }));
    }
    value
}

fn render_afresh(scope: &Scope, template: &str) -> Result<Jinja, Error> {
    let compiled = scope.evaluation.engine.environment.get_template(&format!("{NAME_MARK}{template}"))?;
    let printed_before = scope.progress().printed.len();
    let text = compiled.render(Jinja::from_object(Scope { depth: scope.depth + 1, ..scope.clone() }));
    let printed = scope.progress().printed.split_off(printed_before);
    let mut text = text?;
    match &printed[..] {
        [] if text.is_empty() => return Ok(Jinja::from(())),
        [only] if only.is_undefined() => {}
        [only] if is_one_expression(template) => {
            text = match only.as_str() {
                Some(text) => text.into(),
                None => return Ok(only.clone()),
            }
        }
        [only] if only.as_str().is_none() && spell(only)? == text => return Ok(only.clone()),
        _ => {}
    }
    let final_newlines = |text: &str| text.len() - text.trim_end_matches('\n').len();
    text += &"\n".repeat(final_newlines(template).saturating_sub(final_newlines(&text)));
    if text.len() > MAX_TEXT { Err(invalid("the result is over the limit of 16 MiB")) } else { Ok(text.into()) }
}

/// Whether an error could show a piece of a password that merely looks like a template.
fn may_be_password(scope: &Scope, template: &str) -> bool {
    let is_secret = || lints::is_password(&scope.variable) || secret::redact(template) == secret::MASK;
    !(template.contains("{{ ") || template.contains("{% ") || template.starts_with("{{") && template.ends_with("}}"))
        && is_secret()
}

fn explain(scope: &Scope, error: &Error) -> String {
    let progress = scope.progress();
    match error.kind() {
        ErrorKind::UndefinedError => {
            let cause = progress.awaited_fact.as_ref().or(progress.missing.as_ref());
            cause.cloned().unwrap_or_else(|| "it uses something that is not defined".into())
        }
        ErrorKind::UnknownFilter | ErrorKind::UnknownTest | ErrorKind::UnknownFunction | ErrorKind::UnknownMethod => {
            format!("{} to gapcheck (in {})", error.detail().unwrap_or("something is unknown"), scope.variable)
        }
        ErrorKind::SyntaxError => format!("the template of {} is not valid Jinja", scope.variable),
        kind => format!("{} (in {})", error.detail().map_or_else(|| kind.to_string(), String::from), scope.variable),
    }
}

fn defined(value: &Jinja) -> Result<&Jinja, Error> {
    match value.kind() {
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        ValueKind::Invalid => Err(invalid("a value could not be worked out")),
        _ => Ok(value),
    }
}

/// The items of a list, all of them defined.
fn items(list: &Jinja) -> Result<Vec<Jinja>, Error> {
    defined(list)?.try_iter()?.map(|item| defined(&item).cloned()).collect()
}

/// The value with all its parts rendered, so that it belongs to no host.
fn settle(value: &Jinja, depth: usize) -> Result<Jinja, Error> {
    if depth > MAX_DEPTH {
        return Err(invalid(super::value::TOO_DEEP));
    }
    let is_kept = |item: &Jinja| !functions::is_omitted(item);
    match defined(value)?.kind() {
        ValueKind::Seq | ValueKind::Iterable => {
            value.try_iter()?.filter(is_kept).map(|item| settle(&item, depth + 1)).collect()
        }
        ValueKind::Map => {
            let mut pairs = Vec::new();
            for key in value.try_iter()? {
                let item = value.get_item(&key)?;
                if is_kept(&item) {
                    pairs.push((key, settle(&item, depth + 1)?));
                }
            }
            Ok(Jinja::from_pairs(pairs))
        }
        _ => Ok(value.clone()),
    }
}

fn to_json(value: &Jinja) -> Result<Json, Error> {
    fn convert(value: &Jinja) -> Result<Json, Error> {
        Ok(match value.kind() {
            ValueKind::None => Json::Null,
            ValueKind::Bool => value.is_true().into(),
            ValueKind::Number if !value.is_integer() => f64::try_from(value.clone())?.into(),
            // JSON here has no room for more than 64 bits; the digits are kept as text.
            ValueKind::Number => value.as_i64().map_or_else(|| value.to_string().into(), Json::from),
            ValueKind::Seq => value.try_iter()?.map(|item| convert(&item)).collect::<Result<_, _>>()?,
            ValueKind::Map => {
                let pair = |key: Jinja| Ok((key.to_string(), convert(&value.get_item(&key)?)?));
                value.try_iter()?.map(pair).collect::<Result<_, Error>>()?
            }
            _ => value.to_string().into(),
        })
    }
    convert(&settle(value, 0)?)
}
