//! Disruption budgets.

use super::Rules;
use super::apps::counts_are_not_negative;
use super::field::Field;

pub(super) const BUDGET: Rules = Rules {
    object: budget,
    status: |budget, _| {
        counts_are_not_negative(budget.get("status"));
        budget.get("status.conditions").conditions();
    },
    ..Rules::NONE
};

fn budget(budget: Field<'_>) {
    let spec = budget.get("spec");
    let bounds = ["minAvailable", "maxUnavailable"].map(|name| spec.get(name));
    spec.invalid_if(
        bounds.iter().all(|bound| bound.is_set()),
        "minAvailable and maxUnavailable cannot be both set",
    );
    bounds.into_iter().for_each(Field::share);
    spec.get("selector").label_selector();
    spec.get("unhealthyPodEvictionPolicy")
        .one_of(&["AlwaysAllow", "IfHealthyBudget"]);
}
