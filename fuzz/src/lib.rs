//! What the targets that read files do with a problem that was accepted.

use edgedag_host::{Document, Format, Model, Problem, Settings, Source};

/// Whatever is accepted survives every format, and if it is small, is placed under both models.
pub fn exercise(problem: &Problem) {
    for (name, format) in [("p.json", Format::Json), ("p.yaml", Format::Yaml)] {
        let again = Document::read(&Source::new(name, problem.to_bytes(format)))
            .expect("our own text reads");
        assert_eq!(&again, problem.document());
    }
    let drawn = Document::read(&Source::new("p.dot", problem.document().to_dot().into()));
    assert_eq!(drawn.as_ref(), Ok(problem.document()));
    Problem::read(&Source::new("p.postcard", problem.to_bytes(Format::Postcard)))
        .expect("our own bytes read");
    let replicas: u32 = problem
        .document()
        .operators
        .iter()
        .map(|operator| operator.replicas.map_or(1, |replicas| replicas.most()))
        .sum();
    for model in [Model::Queued, Model::Thesis].into_iter().filter(|_| replicas <= 100) {
        let mut settings = Settings::default();
        (settings.model, settings.algorithm, settings.events) =
            (model, edgedag_host::Algorithm::Greedy, Some(300));
        // A burst of millions of messages is legal, and only slow.
        settings.simulation_time_limit = Some(std::time::Duration::from_millis(20));
        if let Ok(plan) = problem.place(&settings, &()) {
            problem
                .read_placement(&Source::new("plan.json", plan.to_json().into()))
                .expect("our own plan reads");
        }
    }
}
