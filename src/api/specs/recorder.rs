use super::common::*;

api_struct! {
    /// A tsrecorder instance, which stores SSH and kubectl session recordings.
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "self.replicas <= 1 || (has(self.storage) && has(self.storage.s3))",
        "message": "replicas cannot share a disk: set storage.s3",
    }]))]
    pub struct RecorderSpec {
        pub stateful_set: RecorderStatefulSet,
        /// Tags for the devices. Empty means tag:k8s.
        #[schemars(inner(pattern(TAG)))]
        pub tags: Vec<String>,
        /// Serve the recordings to the tailnet over HTTPS. Needed unless S3 is used.
        #[serde(rename = "enableUI")]
        pub enable_ui: bool,
        pub storage: RecorderStorage,
        #[schemars(extend("x-default" = 1))]
        pub replicas: Option<u32>,
        /// A Tailnet to join in place of the default one.
        #[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "the tailnet is fixed: make a new Recorder"}]))]
        pub tailnet: String,
    }

    pub struct RecorderStatefulSet {
        pub labels: TextMap,
        pub annotations: TextMap,
        pub pod: RecorderPod,
    }

    /// Fields for the recorder's Pod, with the meaning that they have there.
    pub struct RecorderPod {
        /// These are also in the StatefulSet's selector, so a change replaces the StatefulSet.
        pub labels: TextMap,
        pub annotations: TextMap,
        pub affinity: Affinity,
        pub container: RecorderContainer,
        pub security_context: PodSecurity,
        pub image_pull_secrets: PullSecrets,
        pub node_selector: TextMap,
        pub tolerations: Tolerations,
        pub service_account: RecorderAccount,
    }

    /// The ServiceAccount that tsk8s makes for the recorder.
    pub struct RecorderAccount {
        /// Left out, the Recorder's name is used. It must not exist for another purpose.
        #[schemars(length(max = 253), pattern(r"^[a-z0-9]([a-z0-9-.]{0,61}[a-z0-9])?$"))]
        pub name: String,
        pub annotations: TextMap,
    }

    pub struct RecorderContainer {
        pub env: Vec<Variable>,
        pub image: String,
        pub image_pull_policy: Option<PullPolicy>,
        pub resources: Resources,
        pub security_context: ContainerSecurity,
    }

    /// Without S3, recordings stay on the Pod's disk and go with the Pod.
    pub struct RecorderStorage {
        pub s3: Option<S3>,
    }

    pub struct S3 {
        /// A host name, without a scheme.
        pub endpoint: String,
        pub bucket: String,
        pub credentials: S3Credentials,
    }

    /// Left out, the Pod's own cloud identity is used.
    pub struct S3Credentials {
        pub secret: S3Secret,
    }

    pub struct S3Secret {
        /// A Secret in the operator's namespace, whose entries become environment variables.
        pub name: String,
    }

    #[derive(serde::Serialize)]
    pub struct RecorderStatus {
        #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["hostname"]))]
        pub devices: Vec<RecorderDevice>,
    }

    #[schemars(extend("required" = ["hostname"]))]
    #[derive(Clone, serde::Serialize)]
    pub struct RecorderDevice {
        pub hostname: String,
        #[serde(rename = "tailnetIPs")]
        pub tailnet_ips: Vec<String>,
        pub url: Option<String>,
    }
}
