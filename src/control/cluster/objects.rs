//! The few fields of Kubernetes objects that are judged. Nothing else of them reaches a snapshot.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::model::{Message, msg};

/// A kind of object that is fetched as a list.
pub trait Listed: Serialize + DeserializeOwned + Send + 'static {
    /// Of the reading.
    const KEY: &str;
    const PATH: &str;
    const FILTER: &str = "";
}

#[derive(Deserialize)]
pub struct List<T> {
    pub metadata: Page,
    pub items: Option<Vec<T>>,
}

#[derive(Deserialize)]
pub struct Page {
    #[serde(default, rename = "continue")]
    pub next: String,
}

/// A server's words without quotes, so that masking a credential in them cannot break the JSON that they are kept in.
pub fn plain(text: &str) -> String {
    text.chars().filter(|c| !c.is_control() && !"\"'\\".contains(*c)).take(400).collect()
}

fn plain_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(plain(&String::deserialize(deserializer)?))
}

#[derive(Serialize, Deserialize)]
pub struct Metadata {
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conditions {
    conditions: Vec<Condition>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Condition {
    #[serde(rename = "type")]
    kind: String,
    status: String,
    reason: String,
    #[serde(deserialize_with = "plain_text")]
    message: String,
}

impl Conditions {
    pub fn hold(&self, kind: &str) -> bool {
        self.conditions.iter().any(|condition| condition.kind == kind && condition.status == "True")
    }

    pub fn explain(&self, kind: &str) -> Message {
        match self.conditions.iter().find(|condition| condition.kind == kind) {
            Some(Condition { status, reason, message, .. }) => {
                msg!("{kind} is {state}", kind, state = format!("{status} {reason} {message}").trim_end())
            }
            None => msg!("it has never reported {kind}", kind),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Node {
    pub metadata: Metadata,
    #[serde(default)]
    pub spec: NodeSpec,
    #[serde(default)]
    pub status: NodeStatus,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeStatus {
    #[serde(flatten)]
    pub conditions: Conditions,
    addresses: Vec<NodeAddress>,
}

#[derive(Serialize, Deserialize)]
struct NodeAddress {
    #[serde(rename = "type")]
    kind: String,
    address: String,
}

impl Node {
    pub fn internal_addresses(&self) -> impl Iterator<Item = &str> {
        self.status.addresses.iter().filter(|it| it.kind == "InternalIP").map(|it| it.address.as_str())
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeSpec {
    pub unschedulable: bool,
}

impl Listed for Node {
    const KEY: &str = "cluster:nodes";
    const PATH: &str = "/api/v1/nodes";
}

#[derive(Serialize, Deserialize)]
pub struct ApiService {
    pub metadata: Metadata,
    pub spec: ApiServiceSpec,
    #[serde(default)]
    pub status: Conditions,
}

#[derive(Serialize, Deserialize)]
pub struct ApiServiceSpec {
    /// `None` for a group that the API server serves itself.
    pub service: Option<Metadata>,
}

impl Listed for ApiService {
    const KEY: &str = "cluster:apiservices";
    const PATH: &str = "/apis/apiregistration.k8s.io/v1/apiservices";
}

#[derive(Serialize, Deserialize)]
pub struct StorageClass {
    pub metadata: ClassMetadata,
    pub provisioner: String,
}

#[derive(Serialize, Deserialize)]
pub struct ClassMetadata {
    pub name: String,
    #[serde(default)]
    annotations: DefaultMarks,
}

#[derive(Default, Serialize, Deserialize)]
struct DefaultMarks {
    #[serde(rename = "storageclass.kubernetes.io/is-default-class")]
    current: Option<String>,
    #[serde(rename = "storageclass.beta.kubernetes.io/is-default-class")]
    beta: Option<String>,
}

impl StorageClass {
    pub fn is_default(&self) -> bool {
        let DefaultMarks { current, beta } = &self.metadata.annotations;
        [current, beta].into_iter().flatten().any(|mark| mark == "true")
    }
}

impl Listed for StorageClass {
    const KEY: &str = "cluster:storageclasses";
    const PATH: &str = "/apis/storage.k8s.io/v1/storageclasses";
}

/// The deployment that `helm init` makes.
#[derive(Serialize, Deserialize)]
pub struct Tiller {
    pub metadata: Metadata,
    spec: DeploymentSpec,
    #[serde(default)]
    status: DeploymentStatus,
}

#[derive(Serialize, Deserialize)]
struct DeploymentSpec {
    replicas: Option<u32>,
    template: PodTemplate,
}

#[derive(Serialize, Deserialize)]
struct PodTemplate {
    spec: PodSpec,
}

#[derive(Serialize, Deserialize)]
struct PodSpec {
    containers: Vec<Container>,
}

#[derive(Serialize, Deserialize)]
struct Container {
    image: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DeploymentStatus {
    observed_generation: u64,
    replicas: u32,
    ready_replicas: u32,
}

impl Tiller {
    pub fn image(&self) -> &str {
        let mut images = self.spec.template.spec.containers.iter().map(|container| container.image.as_str());
        images.clone().find(|image| image.contains("tiller")).or(images.next()).unwrap_or_default()
    }

    /// A deployment that no controller has looked at yet is not known to be down.
    pub fn is_down(&self) -> bool {
        let DeploymentStatus { observed_generation, replicas, ready_replicas } = self.status;
        self.spec.replicas == Some(0) || (ready_replicas == 0 && (observed_generation > 0 || replicas > 0))
    }
}

impl Listed for Tiller {
    const KEY: &str = "cluster:tillers";
    const PATH: &str = "/apis/apps/v1/deployments";
    const FILTER: &str = "&fieldSelector=metadata.name%3Dtiller-deploy";
}
