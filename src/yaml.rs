//! Reading manifests as kubectl does.
