//! The fields of which Kubernetes allows only some together. The specs say this only in prose.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;
use quote::quote;

use crate::emit::{Emitter, Variants, ident};
use crate::error::{Error, Result};
use crate::model::Struct;

enum Union {
    /// At most one of these fields.
    OneOf(&'static str),
    /// At most one of all the other fields, so that one that a release adds is covered.
    AllBut(&'static str),
    /// A field that chooses, its default, and each of its settings with the choices that allow that.
    ChosenBy(
        &'static str,
        Option<&'static str>,
        &'static [(&'static str, &'static str)],
    ),
}

use Union::{AllBut, ChosenBy, OneOf};

const STRATEGY: Union = ChosenBy(
    "type",
    Some("RollingUpdate"),
    &[("rollingUpdate", "RollingUpdate")],
);
const PROFILE: Union = ChosenBy("type", None, &[("localhostProfile", "Localhost")]);
const WITH_CLUSTER_IP: &str = "ClusterIP NodePort LoadBalancer";

/// By a schema's name without `io.k8s.api.`. A list of names has spaces between them.
#[rustfmt::skip]
const UNIONS: &[(&str, Union)] = &[
    ("admissionregistration.v1.ParamRef", OneOf("name selector")),
    ("admissionregistration.v1.WebhookClientConfig", OneOf("service url")),
    ("apps.v1.DaemonSetUpdateStrategy", STRATEGY),
    ("apps.v1.DeploymentStrategy", STRATEGY),
    ("apps.v1.StatefulSetUpdateStrategy", STRATEGY),
    ("autoscaling.v2.MetricSpec", ChosenBy("type", None, &[
        ("containerResource", "ContainerResource"), ("external", "External"), ("object", "Object"), ("pods", "Pods"),
        ("resource", "Resource"),
    ])),
    ("autoscaling.v2.MetricTarget", OneOf("averageUtilization averageValue value")),
    ("batch.v1.PodFailurePolicyRule", OneOf("onExitCodes onPodConditions")),
    ("core.v1.AppArmorProfile", PROFILE),
    ("core.v1.DownwardAPIVolumeFile", OneOf("fieldRef resourceFieldRef")),
    ("core.v1.EnvFromSource", OneOf("configMapRef secretRef")),
    ("core.v1.EnvVar", OneOf("value valueFrom")),
    ("core.v1.EnvVarSource", AllBut("")),
    ("core.v1.LifecycleHandler", AllBut("")),
    ("core.v1.PersistentVolumeSpec", OneOf(
        "awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume flocker gcePersistentDisk glusterfs \
         hostPath iscsi local nfs photonPersistentDisk portworxVolume quobyte rbd scaleIO storageos vsphereVolume",
    )),
    ("core.v1.PodResourceClaim", OneOf("resourceClaimName resourceClaimTemplateName")),
    ("core.v1.Probe", OneOf("exec grpc httpGet tcpSocket")),
    ("core.v1.SeccompProfile", PROFILE),
    ("core.v1.ServiceSpec", ChosenBy("type", Some("ClusterIP"), &[
        ("allocateLoadBalancerNodePorts", "LoadBalancer"), ("healthCheckNodePort", "LoadBalancer"),
        ("loadBalancerClass", "LoadBalancer"), ("loadBalancerIP", "LoadBalancer"),
        ("loadBalancerSourceRanges", "LoadBalancer"), ("externalTrafficPolicy", "NodePort LoadBalancer"),
        ("externalName", "ExternalName"), ("clusterIP", WITH_CLUSTER_IP), ("clusterIPs", WITH_CLUSTER_IP),
        ("ipFamilies", WITH_CLUSTER_IP), ("ipFamilyPolicy", WITH_CLUSTER_IP),
    ])),
    ("core.v1.ServiceSpec", ChosenBy("sessionAffinity", Some("None"), &[("sessionAffinityConfig", "ClientIP")])),
    ("core.v1.Volume", AllBut("name")),
    ("core.v1.VolumeMount", OneOf("subPath subPathExpr")),
    ("core.v1.VolumeProjection", AllBut("")),
    ("flowcontrol.v1.LimitResponse", ChosenBy("type", None, &[("queuing", "Queue")])),
    ("flowcontrol.v1.PriorityLevelConfigurationSpec", ChosenBy("type", None, &[("exempt", "Exempt"), ("limited", "Limited")])),
    ("networking.v1.IngressBackend", OneOf("resource service")),
    ("networking.v1.ServiceBackendPort", OneOf("name number")),
    ("policy.v1.PodDisruptionBudgetSpec", OneOf("maxUnavailable minAvailable")),
];

/// The static that `merge` looks a struct's unions up in. Fails on a name that no release has.
pub(super) fn registry(
    releases: &[BTreeMap<String, Struct>],
    by_id: &BTreeMap<&str, Variants<'_>>,
    emitter: &Emitter<'_>,
) -> Result<TokenStream> {
    let mut entries = Vec::new();
    for (name, union) in UNIONS {
        let id = format!("io.k8s.api.{name}");
        let missing = |what: &str| {
            Error::new(format_args!(
                "a union names {name}{what}, which no release has; remove that entry"
            ))
        };
        let variants = by_id.get(id.as_str()).ok_or_else(|| missing(""))?;
        let structs = releases.iter().filter_map(|structs| structs.get(&id));
        let fields: BTreeSet<_> = structs
            .flat_map(|read| &read.fields)
            .map(|field| field.wire.as_str())
            .collect();
        if let Some(field) = union
            .named()
            .into_iter()
            .find(|field| !fields.contains(field))
        {
            return Err(missing(&format!(".{field}")));
        }
        let gate = emitter.gate(variants.releases(), emitter.all_releases());
        let owner = variants.newest();
        let path = owner
            .module
            .iter()
            .chain([&owner.table])
            .map(|segment| ident(segment));
        let union = union.tokens(&fields);
        entries.push(quote!(#gate (&#(#path)::*, crate::schema::Union::#union)));
    }
    Ok(
        quote!(pub(crate) static UNIONS: &[(&crate::schema::Table, crate::schema::Union)] = &[#(#entries),*];),
    )
}

impl Union {
    fn named(&self) -> Vec<&'static str> {
        match self {
            OneOf(fields) | AllBut(fields) => fields.split_whitespace().collect(),
            ChosenBy(field, _, settings) => settings
                .iter()
                .map(|(setting, _)| *setting)
                .chain([*field])
                .collect(),
        }
    }

    fn tokens(&self, fields: &BTreeSet<&str>) -> TokenStream {
        let named = self.named();
        match self {
            OneOf(_) => quote!(OneOf(&[#(#named),*])),
            AllBut(_) => {
                let others = fields.iter().filter(|field| !named.contains(field));
                quote!(OneOf(&[#(#others),*]))
            }
            ChosenBy(field, default, settings) => {
                let default = default.map_or(quote!(None), |default| quote!(Some(#default)));
                let settings = settings.iter().map(|(setting, choices)| {
                    let choices = choices.split_whitespace();
                    quote!((#setting, &[#(#choices),*]))
                });
                quote!(ChosenBy { field: #field, default: #default, settings: &[#(#settings),*] })
            }
        }
    }
}
