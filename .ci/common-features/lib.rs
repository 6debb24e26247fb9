//! Only the manifest matters. Each feature of kube-apply turns on other features of the crates below
//! k8s-openapi, which cargo then compiles again. Beside this crate those are always the same.
