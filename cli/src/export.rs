//! Writes a plan in the form that was asked for, and says what that form loses.

use crate::console::{note, warn};
use crate::output::{Form, OF_PLANS, Output};
use edgedag_host::{Error, Manifests, Plan, Problem, Settings, Source, StoredPlan, some_of};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Kubernetes")]
pub struct Kubernetes {
    /// Write the plan as these manifests of yours, with each operator's Deployment split into one for each node
    #[arg(long, value_name = "FILE")]
    manifests: Vec<PathBuf>,
    /// The label by which `kubectl apply --prune` finds what earlier plans left [default: the name of the first Deployment]
    #[arg(long, value_name = "NAME", requires = "manifests")]
    release: Option<String>,
}

impl Kubernetes {
    pub fn is_given(&self) -> bool {
        !self.manifests.is_empty()
    }

    fn form(&self, output: &Output) -> Result<Form, Error> {
        if !self.is_given() {
            return output.form("a plan", OF_PLANS);
        }
        if !output.is_asked_for() {
            return Err(Error::new("`--manifests` needs `-o FILE`, or `-o -` to print them"));
        }
        output.form("manifests", &[Form::Kubernetes, Form::Yaml]).map(|_| Form::Kubernetes)
    }

    /// The inputs that the output may not replace: the manifests, and the `plan` unless it stays one.
    pub fn spared<'p>(
        &'p self,
        output: &Output,
        plan: impl IntoIterator<Item = &'p PathBuf>,
    ) -> Vec<&'p PathBuf> {
        let is_export = matches!(self.form(output), Ok(Form::Kubernetes | Form::Csv | Form::Loads));
        plan.into_iter().filter(|_| is_export).chain(&self.manifests).collect()
    }
}

pub struct PlanWriter<'w> {
    output: &'w Output,
    form: Form,
    manifests: Option<Manifests>,
    release: Option<&'w str>,
}

impl<'w> PlanWriter<'w> {
    /// A bad name for the output, or a fault in the manifests, should not wait for the search.
    pub fn new(output: &'w Output, kubernetes: &'w Kubernetes) -> Result<Self, Error> {
        let form = kubernetes.form(output)?;
        let sources = kubernetes.manifests.iter().map(|path| Source::open(path));
        let sources = sources.collect::<Result<Vec<_>, _>>()?;
        let manifests = (!sources.is_empty()).then(|| Manifests::read(&sources)).transpose()?;
        Ok(Self { output, form, manifests, release: kubernetes.release.as_deref() })
    }

    pub fn write(&self, plan: &Plan, problem: &Problem) -> Result<(), Error> {
        match self.form {
            _ if !self.output.is_asked_for() => Ok(()),
            Form::Json | Form::Yaml => {
                self.output.write(plan.to_bytes(self.form.stored(), problem))
            }
            Form::Csv => self.output.write(plan.placement_table(problem)),
            Form::Loads => self.output.write(plan.loads_table()),
            _ => {
                let breach = plan.violations.first().and_then(|usage| usage.message.as_ref());
                if let Some(breach) = breach.filter(|_| self.manifests.is_some()) {
                    warn(format_args!(
                        "do not deploy this plan as it is, since it breaks a limit: {breach}"
                    ));
                }
                self.write_stored(&plan.into(), Some(problem))
            }
        }
    }

    /// Writes the plan of a file, which is checked against its problem if that is given.
    pub fn convert(&self, source: &Source, problem: Option<&Problem>) -> Result<(), Error> {
        if self.manifests.is_none() && !matches!(self.form, Form::Csv | Form::Loads) {
            return self.write_stored(&StoredPlan::read(source, problem)?, problem);
        }
        let problem = problem.ok_or_else(|| {
            Error::new("this format has the plan's loads in it, so it needs the problem too: edgedag convert PROBLEM PLAN")
        })?;
        // Loads come from the closed form, so the least of simulations will do.
        let mut settings = Settings::default();
        settings.events = Some(1);
        self.write(&problem.simulate(&problem.read_placement(source)?, &settings, &())?, problem)
    }

    fn write_stored(&self, plan: &StoredPlan, problem: Option<&Problem>) -> Result<(), Error> {
        if matches!(self.form, Form::Txt | Form::Kubernetes) {
            warn_of_losses(plan, problem);
        }
        match (self.form, self.manifests.as_ref().zip(problem)) {
            (_, Some((manifests, problem))) => {
                let export = plan.to_deployments(problem, manifests, self.release)?;
                export.warnings.iter().for_each(warn);
                self.output.write(export.text)?;
                let file =
                    self.output.file().and_then(|path| shlex::try_quote(path.to_str()?).ok());
                note(format_args!(
                    "To deploy it: kubectl apply -f {} {}",
                    file.as_deref().unwrap_or("-"),
                    export.flags
                ));
                Ok(())
            }
            (Form::Txt, _) => self.output.write(plan.to_deployment(problem)?),
            (Form::Kubernetes, _) => {
                let (patches, spread) =
                    (plan.to_kubernetes(problem)?, plan.spread_operators(problem));
                if !spread.is_empty() {
                    warn(format_args!(
                        "these patches are not exact: Kubernetes may share the replicas of {} among their nodes in another way, and so break `apart` or a limit; give --manifests for an exact export",
                        some_of(spread.iter().map(|name| format!("{name:?}")))
                    ));
                }
                self.output.write(patches)
            }
            (form, _) => self.output.write(plan.to_bytes(form.stored(), problem)),
        }
    }
}

/// For the forms that name only nodes.
fn warn_of_losses(plan: &StoredPlan, problem: Option<&Problem>) {
    if plan.has_workers() {
        warn("the plan's `workers` is left out, since this format names only nodes");
    }
    if plan.has_standbys() {
        warn("the plan's standbys are left out, since this format has no place for them");
    }
    let absent = problem.map(|problem| plan.left_out(problem)).unwrap_or_default();
    if !absent.is_empty() {
        warn(format_args!("the plan leaves out the applications {absent:?}"));
    }
}
