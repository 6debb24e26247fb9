//! Tests on a real kube-apiserver. They share one, and take a namespace each.

mod apply;
mod derived;
mod every_kind;
mod faults;
mod field_owner;
mod finalizers;
mod fixtures;
mod if_changed;
mod law;
mod migration;
mod modify;
mod operator;
mod recreate;
mod refusals;
mod stories;
mod subresources;
#[path = "../support/mod.rs"]
mod support;
