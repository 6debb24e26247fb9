//! Built-in types, extraction and ownership.

use std::error::Error;

use k8s_openapi::api::core::v1::{ConfigMap, Pod, PodSpec};
use kube::core::discovery::Scope;
use kube::core::{ApiResource, DynamicObject};
use kube_apply::api::core::v1::{
    ConfigMapApply, ContainerApply, NamespaceApply, PodApply, PodSpecApply, ResourceRequirementsApply, ServicePortApply,
};
use kube_apply::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinitionApply;
use kube_apply::apimachinery::pkg::apis::meta::v1::{ConditionApply, OwnerReferenceApply};
use kube_apply::kube_aggregator::pkg::apis::apiregistration::v1::APIServiceApply;
use kube_apply::prelude::*;
use kube_apply::{
    ControllerError, DynamicApply, ExtractError, ExtractErrorKind, IntoField, ManagedFieldsError, ManifestError,
    Migration, Operation, Owner, Ownership, PathError,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn pod<K: DeserializeOwned>() -> K {
    let entry = |subresource: &str, fields: Value| json!({"manager": "me", "operation": "Apply", "apiVersion": "v1", "subresource": subresource, "fieldsV1": fields});
    let entries =
        [entry("", json!({"f:spec": {"f:hostname": {}}})), entry("status", json!({"f:status": {"f:phase": {}}}))];
    let metadata = json!({"name": "web", "namespace": "shop", "uid": "1", "managedFields": entries});
    let spec = json!({"containers": [], "hostname": "web", "nodeName": "node"});
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": {"phase": "Running"}});
    serde_json::from_value(pod).unwrap()
}

fn container(name: impl IntoField<String>) -> ContainerApply {
    ContainerApply::default().with_name(name)
}

#[test]
fn builders() -> Result<(), ControllerError> {
    let resources = ResourceRequirementsApply::default().with_limits([("cpu", "500m")]);
    let mut built = PodApply::new("old", "old")
        .with_name("web")
        .with_namespace(String::from("shop"))
        .with_uid("2")
        .with_resource_version("3")
        .with_labels([("a", "b")])
        .with_annotations([("c", "d")])
        .with_finalizers(["example.com/e"])
        .with_owner_references([OwnerReferenceApply::default().with_uid("4")])
        .with_controller(&pod::<Pod>())?
        .with_controller(&pod::<DynamicObject>())?
        .with_spec(PodSpecApply::default().with_containers([container("web").with_resources(resources)]));
    built.spec_mut().containers_mut()[0].image = Some("web:1".to_owned());
    built.metadata_mut().labels_mut().clear();
    assert_eq!(built.metadata().and_then(|metadata| metadata.owner_references.as_ref()).map(Vec::len), Some(2));
    assert_eq!(
        json!(built.spec),
        json!({"containers": [{"name": "web", "image": "web:1", "resources": {"limits": {"cpu": "500m"}}}]})
    );
    assert_eq!(serde_json::from_value::<PodApply>(json!(built)).unwrap(), built);
    assert_eq!((built.name(), built.namespace(), built.scope()), (Some("web"), Some("shop"), Scope::Namespaced));

    let port = ServicePortApply { port: Some(80), ..Default::default() };
    assert_ne!(port.clone().with_target_port(80), port.with_target_port("http"));
    assert_eq!(NamespaceApply::new("shop").api_resource().plural, "namespaces");
    assert_eq!(CustomResourceDefinitionApply::new("a").scope(), APIServiceApply::new("b").scope());

    let mut conditions = Vec::new();
    conditions.set_condition(ConditionApply::new("Ready", true, "Running"));
    assert!(conditions[0].last_transition_time.is_some());

    let spec: <PodSpec as HasApply>::Apply = pod::<Pod>().spec.unwrap().to_apply();
    assert_eq!(spec.node_name.as_deref(), Some("node"));
    let refused = ConfigMapApply::default().with_controller(&ConfigMap::default());
    assert!(matches!(refused, Err(ControllerError::Incomplete(_))));
    let _ = |error| matches!(error, ControllerError::OtherNamespace(_) | ControllerError::AlreadyControlled(_));
    Ok(())
}

fn all_of<A: ExtractStatus>(object: &A::Object) -> Result<[A; 4], ExtractError> {
    Ok([
        A::extract(object, "me")?,
        A::extract_status(object, "me")?,
        A::extract_subresource(object, "me", "resize")?,
        A::for_object(object),
    ])
}

#[test]
fn extraction() -> Result<(), Box<dyn Error + Send + Sync>> {
    let typed = all_of::<PodApply>(&pod())?;
    assert_eq!(json!(typed[0].spec), json!({"hostname": "web"}));

    let (object, resource) = (&pod(), &ApiResource::erase::<Pod>(&()));
    let dynamic = [
        DynamicApply::extract(object, resource, "me")?,
        DynamicApply::extract_status(object, resource, "me")?,
        DynamicApply::extract_subresource(object, resource, "me", "resize")?,
        DynamicApply::for_object(object, resource),
    ];
    assert_eq!(json!(dynamic), json!(typed));

    let built: Result<_, ManifestError> = DynamicApply::new(resource.clone(), Scope::Namespaced, json!(typed[0]));
    let mut built = built?;
    built.data_mut().remove("spec");
    assert!(built.data().is_empty());

    let mut stripped = pod::<Pod>();
    stripped.metadata.managed_fields = None;
    assert_eq!(PodApply::extract(&stripped, "me").unwrap_err().kind(), ExtractErrorKind::NoManagedFields);
    use ExtractErrorKind::{DuplicateKey, MalformedFields, OtherApiVersion, UnknownField, WrongKind, WrongType};
    let _ = [UnknownField, OtherApiVersion, DuplicateKey, MalformedFields, WrongKind, WrongType];
    Ok(())
}

#[test]
fn ownership() -> Result<(), ManagedFieldsError> {
    let ownership = Ownership::of(&pod::<Pod>())?;
    let owners: Result<&[Owner], PathError> = ownership.owners(".status.phase");
    let Owner { manager, operation, subresource, .. } = &owners.unwrap()[0];
    assert_eq!((manager.as_str(), subresource.as_deref()), ("me", Some("status")));
    assert_eq!([*operation == Operation::Apply, *operation == Operation::Update], [true, false]);
    assert!(ownership.iter().all(|(path, _)| ownership.to_string().contains(path)));

    assert!(Migration::from_managers(["me"]).managed_fields(&pod::<Pod>(), "new", Some("status"))?.is_some());
    assert!(Migration::client_side_apply().managed_fields(&pod::<Pod>(), "new", None)?.is_none());
    Ok(())
}
