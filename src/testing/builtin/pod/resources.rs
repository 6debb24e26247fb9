//! The validation of a container's requests and limits.

use crate::testing::builtin::field::Field;
use crate::testing::metadata::is_qualified_name;

pub(super) fn validate(resources: Field<'_>) {
    let (limits, requests) = (resources.get("limits"), resources.get("requests"));
    for (name, amount) in limits.entries().chain(requests.entries()) {
        let is_standard = matches!(name, "cpu" | "memory" | "ephemeral-storage")
            || name.starts_with("hugepages-");
        amount.invalid_if(
            !(is_standard || (name.contains('/') && is_qualified_name(name))),
            "must be a standard resource for containers, or fully qualified",
        );
        amount.invalid_if(amount.amount() < 0, "must be greater than or equal to 0");
        amount.invalid_if(
            is_extended(name) && amount.quantity().is_some_and(|it| !it.is_whole()),
            "must be an integer",
        );
    }
    for (name, request) in requests.entries() {
        let limit = limits.key(name);
        let is_exact = is_extended(name) || name.starts_with("hugepages-");
        let place = requests.holding(request.value);
        if !limit.is_set() {
            limits.missing_if(
                is_exact,
                "Limit must be set for non overcommitable resources",
            );
        } else if is_exact {
            place.invalid_if(
                request.amount() != limit.amount(),
                format_args!("must be equal to {name} limit of {}", limit.text()),
            );
        } else {
            place.invalid_if(
                request.amount() > limit.amount(),
                format_args!(
                    "must be less than or equal to {name} limit of {}",
                    limit.text()
                ),
            );
        }
    }
}

fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}
