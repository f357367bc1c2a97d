# Where tsk8s differs on purpose from what the official operator leaves behind: `scenario:step:path`, and why.
"*:*:Role/tailscale/*.rules.0.resourceNames": >-
  The official operator lets a ProxyGroup's Pods list and watch every Secret in the namespace, which gives them the
  OAuth client. Ours name the group's own Secrets.
"*:*:StatefulSet/tailscale/*.spec.template.spec.terminationGracePeriodSeconds": >-
  The official operator puts an egress group's 360 s into the template's deletionGracePeriodSeconds, which Kubernetes
  ignores, so its Pods are killed after 30 s of draining. Ours get the 360 s.
"*:*:ConfigMap/tailscale/*-egress-config.data.hep-pings": >-
  With three pings for each replica, a stopping Pod that still gets traffic takes itself to be drained by chance, in one
  of 64 tries. Ours ask for fifteen.
