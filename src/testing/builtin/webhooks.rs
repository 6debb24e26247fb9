//! Webhook configurations. The fake stores them, and calls none.

use super::Rules;
use super::field::Field;

pub(super) const CONFIGURATION: Rules = Rules {
    object: |configuration| {
        let mut names = Default::default();
        for hook in configuration.get("webhooks").items() {
            webhook(hook);
            if let Some(name) = hook.get("name").filled() {
                name.unique(&mut names);
            }
        }
    },
    ..Rules::NONE
};

fn webhook(hook: Field<'_>) {
    if let Some(name) = hook.get("name").required() {
        name.subdomain();
        name.invalid_if(
            name.text().split('.').count() < 3,
            "should be a domain with at least three segments separated by dots",
        );
    }
    hook.get("sideEffects")
        .required_one_of(&["None", "NoneOnDryRun"]);
    hook.get("admissionReviewVersions").required();
    hook.get("failurePolicy").one_of(&["Fail", "Ignore"]);
    hook.get("matchPolicy").one_of(&["Equivalent", "Exact"]);
    hook.get("timeoutSeconds").within(1..=30);
    hook.get("namespaceSelector").label_selector();
    hook.get("objectSelector").label_selector();
    let client = hook.get("clientConfig");
    client.missing_if(
        client.get("url").is_set() == client.get("service").is_set(),
        "exactly one of url or service is required",
    );
    for rule in hook.get("rules").items() {
        for name in ["operations", "apiGroups", "apiVersions", "resources"] {
            rule.get(name).required();
        }
        for operation in rule.get("operations").items() {
            operation.one_of(&["*", "CONNECT", "CREATE", "DELETE", "UPDATE"]);
        }
    }
}
