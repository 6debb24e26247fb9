//! Roles, their bindings, and service accounts.

use serde_json::Value;

use super::Rules;
use super::defaults::{items_mut, or_default};
use super::field::Field;
use crate::testing::json::text;
use crate::testing::metadata::NameRule;

const GROUP: &str = "rbac.authorization.k8s.io";

pub(super) const ROLE: Rules = Rules {
    object: role,
    ..Rules::NONE
};

pub(super) const BINDING: Rules = Rules {
    object: binding,
    update: |new, old| {
        let role = new.get("roleRef");
        role.invalid_if(*role.value != old["roleRef"], "cannot change roleRef");
    },
    ..Rules::NONE
};

pub(super) const SERVICE_ACCOUNT: Rules = Rules {
    prepare: |change| {
        let secrets = items_mut(change.new, "secrets").iter_mut();
        for secret in secrets.filter_map(Value::as_object_mut) {
            secret.retain(|field, _| field == "name");
        }
        Ok(())
    },
    ..Rules::NONE
};

pub(super) fn default_subject(subject: &mut Value) {
    if matches!(text(&subject["kind"]), "User" | "Group") {
        or_default(subject, "apiGroup", GROUP);
    }
}

fn is_namespaced(object: Field<'_>) -> bool {
    object.get("metadata.namespace").is_set()
}

fn role(role: Field<'_>) {
    for rule in role.get("rules").items() {
        let [verbs, groups, resources, names, urls] = [
            "verbs",
            "apiGroups",
            "resources",
            "resourceNames",
            "nonResourceURLs",
        ]
        .map(|name| rule.get(name));
        verbs.missing_if(verbs.is_blank(), "verbs must contain at least one value");
        if urls.is_blank() {
            let hint = "resource rules must supply at least one";
            groups.missing_if(groups.is_blank(), format_args!("{hint} api group"));
            resources.missing_if(resources.is_blank(), format_args!("{hint} resource"));
            continue;
        }
        urls.invalid_if(
            is_namespaced(role),
            "namespaced rules cannot apply to non-resource URLs",
        );
        urls.invalid_if(
            [groups, resources, names].iter().any(|it| !it.is_blank()),
            "rules cannot apply to both regular resources and non-resource URLs",
        );
    }
    if let Some(rule) = role.find("aggregationRule") {
        let selectors = rule.get("clusterRoleSelectors");
        selectors.required();
        for selector in selectors.items() {
            let is_valid = selector.passes(Field::label_selector);
            selector.invalid_if(!is_valid, "invalid label selector.");
        }
    }
}

fn binding(binding: Field<'_>) {
    let role = binding.get("roleRef");
    role.get("apiGroup").one_of(&[GROUP]);
    role.get("kind").one_of(match is_namespaced(binding) {
        true => &["Role", "ClusterRole"],
        false => &["ClusterRole"],
    });
    if let Some(name) = role.get("name").required() {
        name.name(NameRule::PathSegment);
    }
    for subject in binding.get("subjects").items() {
        let (kind, name) = (subject.get("kind"), subject.get("name").required());
        match kind.text() {
            "ServiceAccount" => {
                name.into_iter().for_each(Field::subdomain);
                subject.get("apiGroup").one_of(&[""]);
                if !is_namespaced(binding) {
                    subject.get("namespace").required();
                }
            }
            "User" | "Group" => subject.get("apiGroup").one_of(&[GROUP]),
            _ => kind.unsupported(&["ServiceAccount", "User", "Group"]),
        }
    }
}
