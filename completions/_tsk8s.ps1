
using namespace System.Management.Automation
using namespace System.Management.Automation.Language

Register-ArgumentCompleter -Native -CommandName 'tsk8s' -ScriptBlock {
    param($wordToComplete, $commandAst, $cursorPosition)

    $commandElements = $commandAst.CommandElements
    $command = @(
        'tsk8s'
        for ($i = 1; $i -lt $commandElements.Count; $i++) {
            $element = $commandElements[$i]
            if ($element -isnot [StringConstantExpressionAst] -or
                $element.StringConstantType -ne [StringConstantType]::BareWord -or
                $element.Value.StartsWith('-') -or
                $element.Value -eq $wordToComplete) {
                break
        }
        $element.Value
    }) -join ';'

    $completions = @(switch ($command) {
        'tsk8s' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('plan', 'plan', [CompletionResultType]::ParameterValue, 'Print what would open, to whom, and what would be disrupted; needs read access only')
            [CompletionResult]::new('access', 'access', [CompletionResultType]::ParameterValue, 'List every way into and out of the cluster, and who can use it')
            [CompletionResult]::new('reconcile', 'reconcile', [CompletionResultType]::ParameterValue, 'Print the plan, apply it and exit')
            [CompletionResult]::new('watch', 'watch', [CompletionResultType]::ParameterValue, 'Keep reconciling, as an operator')
            [CompletionResult]::new('cleanup', 'cleanup', [CompletionResultType]::ParameterValue, 'Finish deletions and remove leftovers; --all uninstalls')
            [CompletionResult]::new('status', 'status', [CompletionResultType]::ParameterValue, 'Show each resource, its tailnet name and what it is waiting for')
            [CompletionResult]::new('doctor', 'doctor', [CompletionResultType]::ParameterValue, 'Check whether the set-up can work')
            [CompletionResult]::new('fwegress', 'fwegress', [CompletionResultType]::ParameterValue, 'Spread the traffic sent to a Pod over egress proxies')
            [CompletionResult]::new('apiserver-proxy', 'apiserver-proxy', [CompletionResultType]::ParameterValue, 'Serve the Kubernetes API to the tailnet, beside a tailscaled')
            [CompletionResult]::new('manifests', 'manifests', [CompletionResultType]::ParameterValue, 'Print everything needed to install tsk8s')
            [CompletionResult]::new('crds', 'crds', [CompletionResultType]::ParameterValue, 'Print the CustomResourceDefinitions')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print a shell''s completion script')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'tsk8s;plan' {
            [CompletionResult]::new('--fail-on', '--fail-on', [CompletionResultType]::ParameterName, 'Exit 1 if the plan earns one of these marks, separated by commas')
            [CompletionResult]::new('--only', '--only', [CompletionResultType]::ParameterName, 'Only this resource, even through a cluster-wide pause (repeatable)')
            [CompletionResult]::new('--delete', '--delete', [CompletionResultType]::ParameterName, 'Plan as if this resource were deleted (repeatable)')
            [CompletionResult]::new('--base', '--base', [CompletionResultType]::ParameterName, 'The previous revision, as git:REF or a path (repeatable); what it holds and -f does not is deleted')
            [CompletionResult]::new('--base-policy', '--base-policy', [CompletionResultType]::ParameterName, 'The previous revision''s policy, to show who gains or loses access')
            [CompletionResult]::new('-f', '-f', [CompletionResultType]::ParameterName, 'As if these manifests were applied: a file, a folder, or - (repeatable)')
            [CompletionResult]::new('--filename', '--filename', [CompletionResultType]::ParameterName, 'As if these manifests were applied: a file, a folder, or - (repeatable)')
            [CompletionResult]::new('-k', '-k', [CompletionResultType]::ParameterName, 'As -f, for the kustomization in this folder and no other (repeatable)')
            [CompletionResult]::new('--kustomize', '--kustomize', [CompletionResultType]::ParameterName, 'As -f, for the kustomization in this folder and no other (repeatable)')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace of manifests that name none; `access` also lists no other')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace of manifests that name none; `access` also lists no other')
            [CompletionResult]::new('--exclude', '--exclude', [CompletionResultType]::ParameterName, 'Leave out the files and folders that match (repeatable)')
            [CompletionResult]::new('--set', '--set', [CompletionResultType]::ParameterName, 'The value of a variable, as Flux would substitute it (repeatable)')
            [CompletionResult]::new('--policy', '--policy', [CompletionResultType]::ParameterName, 'The tailnet policy, in HuJSON; by default the API''s, if the credentials may read it')
            [CompletionResult]::new('--from', '--from', [CompletionResultType]::ParameterName, 'Only what this login name, or a device with these tags joined by commas, can reach (repeatable)')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The form of the plan')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The form of the plan')
            [CompletionResult]::new('--max-bytes', '--max-bytes', [CompletionResultType]::ParameterName, 'The most Markdown to print; GitHub takes 65,536 characters')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--client-id-file', '--client-id-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s ID [env: CLIENT_ID_FILE]')
            [CompletionResult]::new('--client-secret-file', '--client-secret-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s secret [env: CLIENT_SECRET_FILE]')
            [CompletionResult]::new('--client-id', '--client-id', [CompletionResultType]::ParameterName, 'The client ID for workload identity federation [env: CLIENT_ID]')
            [CompletionResult]::new('--identity-token-file', '--identity-token-file', [CompletionResultType]::ParameterName, 'File with the OIDC token to exchange; by default the Pod''s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]')
            [CompletionResult]::new('--operator-namespace', '--operator-namespace', [CompletionResultType]::ParameterName, 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]')
            [CompletionResult]::new('--logging', '--logging', [CompletionResultType]::ParameterName, 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]')
            [CompletionResult]::new('--operator-secret', '--operator-secret', [CompletionResultType]::ParameterName, 'Secret with the state of the operator''s own node [env: OPERATOR_SECRET] [default: operator]')
            [CompletionResult]::new('--login-server', '--login-server', [CompletionResultType]::ParameterName, 'Control server, for both login and API calls, if not Tailscale''s [env: OPERATOR_LOGIN_SERVER]')
            [CompletionResult]::new('--default-load-balancer', '--default-load-balancer', [CompletionResultType]::ParameterName, 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]')
            [CompletionResult]::new('--ingress-class-name', '--ingress-class-name', [CompletionResultType]::ParameterName, 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]')
            [CompletionResult]::new('--operator-service-account', '--operator-service-account', [CompletionResultType]::ParameterName, 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]')
            [CompletionResult]::new('--operator-hostname', '--operator-hostname', [CompletionResultType]::ParameterName, 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]')
            [CompletionResult]::new('--operator-initial-tags', '--operator-initial-tags', [CompletionResultType]::ParameterName, 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]')
            [CompletionResult]::new('--apiserver-proxy', '--apiserver-proxy', [CompletionResultType]::ParameterName, 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]')
            [CompletionResult]::new('--auth-proxy', '--auth-proxy', [CompletionResultType]::ParameterName, 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]')
            [CompletionResult]::new('--proxy-image', '--proxy-image', [CompletionResultType]::ParameterName, 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]')
            [CompletionResult]::new('--k8s-proxy-image', '--k8s-proxy-image', [CompletionResultType]::ParameterName, 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]')
            [CompletionResult]::new('--proxy-tags', '--proxy-tags', [CompletionResultType]::ParameterName, 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]')
            [CompletionResult]::new('--proxy-priority-class-name', '--proxy-priority-class-name', [CompletionResultType]::ParameterName, 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]')
            [CompletionResult]::new('--proxy-firewall-mode', '--proxy-firewall-mode', [CompletionResultType]::ParameterName, 'Proxies'' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--proxy-default-class', '--proxy-default-class', [CompletionResultType]::ParameterName, 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]')
            [CompletionResult]::new('--cluster-domain', '--cluster-domain', [CompletionResultType]::ParameterName, 'The cluster''s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]')
            [CompletionResult]::new('--operator-id', '--operator-id', [CompletionResultType]::ParameterName, 'Owner ID that marks Tailscale Services as this cluster''s [env: TSK8S_OPERATOR_ID]')
            [CompletionResult]::new('--orphan-grace', '--orphan-grace', [CompletionResultType]::ParameterName, 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]')
            [CompletionResult]::new('--no-prune', '--no-prune', [CompletionResultType]::ParameterName, 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]')
            [CompletionResult]::new('--max-removals', '--max-removals', [CompletionResultType]::ParameterName, 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]')
            [CompletionResult]::new('--retag', '--retag', [CompletionResultType]::ParameterName, 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]')
            [CompletionResult]::new('--keep-certificates', '--keep-certificates', [CompletionResultType]::ParameterName, 'How long to keep a deleted Ingress''s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('--detailed-exitcode', '--detailed-exitcode', [CompletionResultType]::ParameterName, 'Exit 2 if there are changes')
            [CompletionResult]::new('--ignore-invalid', '--ignore-invalid', [CompletionResultType]::ParameterName, 'Invalid resources do not make the exit code 1')
            [CompletionResult]::new('--force', '--force', [CompletionResultType]::ParameterName, 'Go ahead despite a running official operator, a CRD being deleted, or doubt about a device')
            [CompletionResult]::new('--offline', '--offline', [CompletionResultType]::ParameterName, 'Take the cluster to be empty, and use no kubeconfig or credentials')
            [CompletionResult]::new('--allow-remote', '--allow-remote', [CompletionResultType]::ParameterName, 'Let kustomize fetch what the files refer to on the network')
            [CompletionResult]::new('--diff', '--diff', [CompletionResultType]::ParameterName, 'Also show each object''s changes')
            [CompletionResult]::new('--full', '--full', [CompletionResultType]::ParameterName, 'As --diff, and with the fields that every new proxy has')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;access' {
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The form of the list')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The form of the list')
            [CompletionResult]::new('--fail-on', '--fail-on', [CompletionResultType]::ParameterName, 'Exit 1 if the plan earns one of these marks, separated by commas')
            [CompletionResult]::new('-f', '-f', [CompletionResultType]::ParameterName, 'As if these manifests were applied: a file, a folder, or - (repeatable)')
            [CompletionResult]::new('--filename', '--filename', [CompletionResultType]::ParameterName, 'As if these manifests were applied: a file, a folder, or - (repeatable)')
            [CompletionResult]::new('-k', '-k', [CompletionResultType]::ParameterName, 'As -f, for the kustomization in this folder and no other (repeatable)')
            [CompletionResult]::new('--kustomize', '--kustomize', [CompletionResultType]::ParameterName, 'As -f, for the kustomization in this folder and no other (repeatable)')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace of manifests that name none; `access` also lists no other')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace of manifests that name none; `access` also lists no other')
            [CompletionResult]::new('--exclude', '--exclude', [CompletionResultType]::ParameterName, 'Leave out the files and folders that match (repeatable)')
            [CompletionResult]::new('--set', '--set', [CompletionResultType]::ParameterName, 'The value of a variable, as Flux would substitute it (repeatable)')
            [CompletionResult]::new('--policy', '--policy', [CompletionResultType]::ParameterName, 'The tailnet policy, in HuJSON; by default the API''s, if the credentials may read it')
            [CompletionResult]::new('--from', '--from', [CompletionResultType]::ParameterName, 'Only what this login name, or a device with these tags joined by commas, can reach (repeatable)')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--client-id-file', '--client-id-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s ID [env: CLIENT_ID_FILE]')
            [CompletionResult]::new('--client-secret-file', '--client-secret-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s secret [env: CLIENT_SECRET_FILE]')
            [CompletionResult]::new('--client-id', '--client-id', [CompletionResultType]::ParameterName, 'The client ID for workload identity federation [env: CLIENT_ID]')
            [CompletionResult]::new('--identity-token-file', '--identity-token-file', [CompletionResultType]::ParameterName, 'File with the OIDC token to exchange; by default the Pod''s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]')
            [CompletionResult]::new('--operator-namespace', '--operator-namespace', [CompletionResultType]::ParameterName, 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]')
            [CompletionResult]::new('--logging', '--logging', [CompletionResultType]::ParameterName, 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]')
            [CompletionResult]::new('--operator-secret', '--operator-secret', [CompletionResultType]::ParameterName, 'Secret with the state of the operator''s own node [env: OPERATOR_SECRET] [default: operator]')
            [CompletionResult]::new('--login-server', '--login-server', [CompletionResultType]::ParameterName, 'Control server, for both login and API calls, if not Tailscale''s [env: OPERATOR_LOGIN_SERVER]')
            [CompletionResult]::new('--default-load-balancer', '--default-load-balancer', [CompletionResultType]::ParameterName, 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]')
            [CompletionResult]::new('--ingress-class-name', '--ingress-class-name', [CompletionResultType]::ParameterName, 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]')
            [CompletionResult]::new('--operator-service-account', '--operator-service-account', [CompletionResultType]::ParameterName, 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]')
            [CompletionResult]::new('--operator-hostname', '--operator-hostname', [CompletionResultType]::ParameterName, 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]')
            [CompletionResult]::new('--operator-initial-tags', '--operator-initial-tags', [CompletionResultType]::ParameterName, 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]')
            [CompletionResult]::new('--apiserver-proxy', '--apiserver-proxy', [CompletionResultType]::ParameterName, 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]')
            [CompletionResult]::new('--auth-proxy', '--auth-proxy', [CompletionResultType]::ParameterName, 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]')
            [CompletionResult]::new('--proxy-image', '--proxy-image', [CompletionResultType]::ParameterName, 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]')
            [CompletionResult]::new('--k8s-proxy-image', '--k8s-proxy-image', [CompletionResultType]::ParameterName, 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]')
            [CompletionResult]::new('--proxy-tags', '--proxy-tags', [CompletionResultType]::ParameterName, 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]')
            [CompletionResult]::new('--proxy-priority-class-name', '--proxy-priority-class-name', [CompletionResultType]::ParameterName, 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]')
            [CompletionResult]::new('--proxy-firewall-mode', '--proxy-firewall-mode', [CompletionResultType]::ParameterName, 'Proxies'' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--proxy-default-class', '--proxy-default-class', [CompletionResultType]::ParameterName, 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]')
            [CompletionResult]::new('--cluster-domain', '--cluster-domain', [CompletionResultType]::ParameterName, 'The cluster''s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]')
            [CompletionResult]::new('--operator-id', '--operator-id', [CompletionResultType]::ParameterName, 'Owner ID that marks Tailscale Services as this cluster''s [env: TSK8S_OPERATOR_ID]')
            [CompletionResult]::new('--orphan-grace', '--orphan-grace', [CompletionResultType]::ParameterName, 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]')
            [CompletionResult]::new('--no-prune', '--no-prune', [CompletionResultType]::ParameterName, 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]')
            [CompletionResult]::new('--max-removals', '--max-removals', [CompletionResultType]::ParameterName, 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]')
            [CompletionResult]::new('--retag', '--retag', [CompletionResultType]::ParameterName, 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]')
            [CompletionResult]::new('--keep-certificates', '--keep-certificates', [CompletionResultType]::ParameterName, 'How long to keep a deleted Ingress''s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('--offline', '--offline', [CompletionResultType]::ParameterName, 'Take the cluster to be empty, and use no kubeconfig or credentials')
            [CompletionResult]::new('--allow-remote', '--allow-remote', [CompletionResultType]::ParameterName, 'Let kustomize fetch what the files refer to on the network')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;reconcile' {
            [CompletionResult]::new('--metrics-file', '--metrics-file', [CompletionResultType]::ParameterName, 'Write Prometheus metrics to this file at the end')
            [CompletionResult]::new('--fail-on', '--fail-on', [CompletionResultType]::ParameterName, 'Exit 1 if the plan earns one of these marks, separated by commas')
            [CompletionResult]::new('--only', '--only', [CompletionResultType]::ParameterName, 'Only this resource, even through a cluster-wide pause (repeatable)')
            [CompletionResult]::new('--timeout', '--timeout', [CompletionResultType]::ParameterName, 'Give up after this long')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for another writer''s Lease')
            [CompletionResult]::new('--teardown-wait', '--teardown-wait', [CompletionResultType]::ParameterName, 'How long to wait for Pods to go; the next run finishes what is left')
            [CompletionResult]::new('--concurrency', '--concurrency', [CompletionResultType]::ParameterName, 'How many resources to apply at once, for the cluster and for each tailnet')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The form of the plan')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The form of the plan')
            [CompletionResult]::new('--max-bytes', '--max-bytes', [CompletionResultType]::ParameterName, 'The most Markdown to print; GitHub takes 65,536 characters')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--client-id-file', '--client-id-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s ID [env: CLIENT_ID_FILE]')
            [CompletionResult]::new('--client-secret-file', '--client-secret-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s secret [env: CLIENT_SECRET_FILE]')
            [CompletionResult]::new('--client-id', '--client-id', [CompletionResultType]::ParameterName, 'The client ID for workload identity federation [env: CLIENT_ID]')
            [CompletionResult]::new('--identity-token-file', '--identity-token-file', [CompletionResultType]::ParameterName, 'File with the OIDC token to exchange; by default the Pod''s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]')
            [CompletionResult]::new('--operator-namespace', '--operator-namespace', [CompletionResultType]::ParameterName, 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]')
            [CompletionResult]::new('--logging', '--logging', [CompletionResultType]::ParameterName, 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]')
            [CompletionResult]::new('--operator-secret', '--operator-secret', [CompletionResultType]::ParameterName, 'Secret with the state of the operator''s own node [env: OPERATOR_SECRET] [default: operator]')
            [CompletionResult]::new('--login-server', '--login-server', [CompletionResultType]::ParameterName, 'Control server, for both login and API calls, if not Tailscale''s [env: OPERATOR_LOGIN_SERVER]')
            [CompletionResult]::new('--default-load-balancer', '--default-load-balancer', [CompletionResultType]::ParameterName, 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]')
            [CompletionResult]::new('--ingress-class-name', '--ingress-class-name', [CompletionResultType]::ParameterName, 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]')
            [CompletionResult]::new('--operator-service-account', '--operator-service-account', [CompletionResultType]::ParameterName, 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]')
            [CompletionResult]::new('--operator-hostname', '--operator-hostname', [CompletionResultType]::ParameterName, 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]')
            [CompletionResult]::new('--operator-initial-tags', '--operator-initial-tags', [CompletionResultType]::ParameterName, 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]')
            [CompletionResult]::new('--apiserver-proxy', '--apiserver-proxy', [CompletionResultType]::ParameterName, 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]')
            [CompletionResult]::new('--auth-proxy', '--auth-proxy', [CompletionResultType]::ParameterName, 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]')
            [CompletionResult]::new('--proxy-image', '--proxy-image', [CompletionResultType]::ParameterName, 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]')
            [CompletionResult]::new('--k8s-proxy-image', '--k8s-proxy-image', [CompletionResultType]::ParameterName, 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]')
            [CompletionResult]::new('--proxy-tags', '--proxy-tags', [CompletionResultType]::ParameterName, 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]')
            [CompletionResult]::new('--proxy-priority-class-name', '--proxy-priority-class-name', [CompletionResultType]::ParameterName, 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]')
            [CompletionResult]::new('--proxy-firewall-mode', '--proxy-firewall-mode', [CompletionResultType]::ParameterName, 'Proxies'' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--proxy-default-class', '--proxy-default-class', [CompletionResultType]::ParameterName, 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]')
            [CompletionResult]::new('--cluster-domain', '--cluster-domain', [CompletionResultType]::ParameterName, 'The cluster''s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]')
            [CompletionResult]::new('--operator-id', '--operator-id', [CompletionResultType]::ParameterName, 'Owner ID that marks Tailscale Services as this cluster''s [env: TSK8S_OPERATOR_ID]')
            [CompletionResult]::new('--orphan-grace', '--orphan-grace', [CompletionResultType]::ParameterName, 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]')
            [CompletionResult]::new('--no-prune', '--no-prune', [CompletionResultType]::ParameterName, 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]')
            [CompletionResult]::new('--max-removals', '--max-removals', [CompletionResultType]::ParameterName, 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]')
            [CompletionResult]::new('--retag', '--retag', [CompletionResultType]::ParameterName, 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]')
            [CompletionResult]::new('--keep-certificates', '--keep-certificates', [CompletionResultType]::ParameterName, 'How long to keep a deleted Ingress''s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('--wait', '--wait', [CompletionResultType]::ParameterName, 'Stay until every resource is ready, or --timeout runs out')
            [CompletionResult]::new('--ignore-invalid', '--ignore-invalid', [CompletionResultType]::ParameterName, 'Invalid resources do not make the exit code 1')
            [CompletionResult]::new('--force', '--force', [CompletionResultType]::ParameterName, 'Go ahead despite a running official operator, a CRD being deleted, or doubt about a device')
            [CompletionResult]::new('--diff', '--diff', [CompletionResultType]::ParameterName, 'Also show each object''s changes')
            [CompletionResult]::new('--full', '--full', [CompletionResultType]::ParameterName, 'As --diff, and with the fields that every new proxy has')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;watch' {
            [CompletionResult]::new('--resync', '--resync', [CompletionResultType]::ParameterName, 'How often to read the tailnet anew and plan everything, to catch drift')
            [CompletionResult]::new('--listen', '--listen', [CompletionResultType]::ParameterName, 'Where to serve /healthz, /readyz and /metrics; empty for nowhere')
            [CompletionResult]::new('--concurrency', '--concurrency', [CompletionResultType]::ParameterName, 'How many resources to apply at once, for the cluster and for each tailnet')
            [CompletionResult]::new('--socket', '--socket', [CompletionResultType]::ParameterName, 'tailscaled''s socket')
            [CompletionResult]::new('--proxy-port', '--proxy-port', [CompletionResultType]::ParameterName, 'The port to serve, on the tailnet and on loopback')
            [CompletionResult]::new('--tls-cert', '--tls-cert', [CompletionResultType]::ParameterName, 'A PEM certificate chain, for control servers that issue none')
            [CompletionResult]::new('--tls-key', '--tls-key', [CompletionResultType]::ParameterName, 'Its PEM private key')
            [CompletionResult]::new('--tls-reload', '--tls-reload', [CompletionResultType]::ParameterName, 'How often to fetch the certificate, or read its files, again')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--client-id-file', '--client-id-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s ID [env: CLIENT_ID_FILE]')
            [CompletionResult]::new('--client-secret-file', '--client-secret-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s secret [env: CLIENT_SECRET_FILE]')
            [CompletionResult]::new('--client-id', '--client-id', [CompletionResultType]::ParameterName, 'The client ID for workload identity federation [env: CLIENT_ID]')
            [CompletionResult]::new('--identity-token-file', '--identity-token-file', [CompletionResultType]::ParameterName, 'File with the OIDC token to exchange; by default the Pod''s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]')
            [CompletionResult]::new('--operator-namespace', '--operator-namespace', [CompletionResultType]::ParameterName, 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]')
            [CompletionResult]::new('--logging', '--logging', [CompletionResultType]::ParameterName, 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]')
            [CompletionResult]::new('--operator-secret', '--operator-secret', [CompletionResultType]::ParameterName, 'Secret with the state of the operator''s own node [env: OPERATOR_SECRET] [default: operator]')
            [CompletionResult]::new('--login-server', '--login-server', [CompletionResultType]::ParameterName, 'Control server, for both login and API calls, if not Tailscale''s [env: OPERATOR_LOGIN_SERVER]')
            [CompletionResult]::new('--default-load-balancer', '--default-load-balancer', [CompletionResultType]::ParameterName, 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]')
            [CompletionResult]::new('--ingress-class-name', '--ingress-class-name', [CompletionResultType]::ParameterName, 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]')
            [CompletionResult]::new('--operator-service-account', '--operator-service-account', [CompletionResultType]::ParameterName, 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]')
            [CompletionResult]::new('--operator-hostname', '--operator-hostname', [CompletionResultType]::ParameterName, 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]')
            [CompletionResult]::new('--operator-initial-tags', '--operator-initial-tags', [CompletionResultType]::ParameterName, 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]')
            [CompletionResult]::new('--apiserver-proxy', '--apiserver-proxy', [CompletionResultType]::ParameterName, 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]')
            [CompletionResult]::new('--auth-proxy', '--auth-proxy', [CompletionResultType]::ParameterName, 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]')
            [CompletionResult]::new('--proxy-image', '--proxy-image', [CompletionResultType]::ParameterName, 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]')
            [CompletionResult]::new('--k8s-proxy-image', '--k8s-proxy-image', [CompletionResultType]::ParameterName, 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]')
            [CompletionResult]::new('--proxy-tags', '--proxy-tags', [CompletionResultType]::ParameterName, 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]')
            [CompletionResult]::new('--proxy-priority-class-name', '--proxy-priority-class-name', [CompletionResultType]::ParameterName, 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]')
            [CompletionResult]::new('--proxy-firewall-mode', '--proxy-firewall-mode', [CompletionResultType]::ParameterName, 'Proxies'' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--proxy-default-class', '--proxy-default-class', [CompletionResultType]::ParameterName, 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]')
            [CompletionResult]::new('--cluster-domain', '--cluster-domain', [CompletionResultType]::ParameterName, 'The cluster''s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]')
            [CompletionResult]::new('--operator-id', '--operator-id', [CompletionResultType]::ParameterName, 'Owner ID that marks Tailscale Services as this cluster''s [env: TSK8S_OPERATOR_ID]')
            [CompletionResult]::new('--orphan-grace', '--orphan-grace', [CompletionResultType]::ParameterName, 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]')
            [CompletionResult]::new('--no-prune', '--no-prune', [CompletionResultType]::ParameterName, 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]')
            [CompletionResult]::new('--max-removals', '--max-removals', [CompletionResultType]::ParameterName, 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]')
            [CompletionResult]::new('--retag', '--retag', [CompletionResultType]::ParameterName, 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]')
            [CompletionResult]::new('--keep-certificates', '--keep-certificates', [CompletionResultType]::ParameterName, 'How long to keep a deleted Ingress''s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('--force', '--force', [CompletionResultType]::ParameterName, 'Go ahead despite a running official operator, a CRD being deleted, or doubt about a device')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;cleanup' {
            [CompletionResult]::new('--offline-for', '--offline-for', [CompletionResultType]::ParameterName, 'How long a stale device must have been offline')
            [CompletionResult]::new('--release-owner', '--release-owner', [CompletionResultType]::ParameterName, 'Drop this dead cluster''s claim on Tailscale Services')
            [CompletionResult]::new('--transfer-owner', '--transfer-owner', [CompletionResultType]::ParameterName, 'Hand our Tailscale Services to this owner ID, and use it from now on')
            [CompletionResult]::new('--timeout', '--timeout', [CompletionResultType]::ParameterName, 'Give up after this long')
            [CompletionResult]::new('--lock-timeout', '--lock-timeout', [CompletionResultType]::ParameterName, 'How long to wait for another writer''s Lease')
            [CompletionResult]::new('--teardown-wait', '--teardown-wait', [CompletionResultType]::ParameterName, 'How long to wait for Pods to go; the next run finishes what is left')
            [CompletionResult]::new('--concurrency', '--concurrency', [CompletionResultType]::ParameterName, 'How many resources to apply at once, for the cluster and for each tailnet')
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The form of the plan')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The form of the plan')
            [CompletionResult]::new('--max-bytes', '--max-bytes', [CompletionResultType]::ParameterName, 'The most Markdown to print; GitHub takes 65,536 characters')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--client-id-file', '--client-id-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s ID [env: CLIENT_ID_FILE]')
            [CompletionResult]::new('--client-secret-file', '--client-secret-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s secret [env: CLIENT_SECRET_FILE]')
            [CompletionResult]::new('--client-id', '--client-id', [CompletionResultType]::ParameterName, 'The client ID for workload identity federation [env: CLIENT_ID]')
            [CompletionResult]::new('--identity-token-file', '--identity-token-file', [CompletionResultType]::ParameterName, 'File with the OIDC token to exchange; by default the Pod''s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]')
            [CompletionResult]::new('--operator-namespace', '--operator-namespace', [CompletionResultType]::ParameterName, 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]')
            [CompletionResult]::new('--logging', '--logging', [CompletionResultType]::ParameterName, 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]')
            [CompletionResult]::new('--operator-secret', '--operator-secret', [CompletionResultType]::ParameterName, 'Secret with the state of the operator''s own node [env: OPERATOR_SECRET] [default: operator]')
            [CompletionResult]::new('--login-server', '--login-server', [CompletionResultType]::ParameterName, 'Control server, for both login and API calls, if not Tailscale''s [env: OPERATOR_LOGIN_SERVER]')
            [CompletionResult]::new('--default-load-balancer', '--default-load-balancer', [CompletionResultType]::ParameterName, 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]')
            [CompletionResult]::new('--ingress-class-name', '--ingress-class-name', [CompletionResultType]::ParameterName, 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]')
            [CompletionResult]::new('--operator-service-account', '--operator-service-account', [CompletionResultType]::ParameterName, 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]')
            [CompletionResult]::new('--operator-hostname', '--operator-hostname', [CompletionResultType]::ParameterName, 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]')
            [CompletionResult]::new('--operator-initial-tags', '--operator-initial-tags', [CompletionResultType]::ParameterName, 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]')
            [CompletionResult]::new('--apiserver-proxy', '--apiserver-proxy', [CompletionResultType]::ParameterName, 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]')
            [CompletionResult]::new('--auth-proxy', '--auth-proxy', [CompletionResultType]::ParameterName, 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]')
            [CompletionResult]::new('--proxy-image', '--proxy-image', [CompletionResultType]::ParameterName, 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]')
            [CompletionResult]::new('--k8s-proxy-image', '--k8s-proxy-image', [CompletionResultType]::ParameterName, 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]')
            [CompletionResult]::new('--proxy-tags', '--proxy-tags', [CompletionResultType]::ParameterName, 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]')
            [CompletionResult]::new('--proxy-priority-class-name', '--proxy-priority-class-name', [CompletionResultType]::ParameterName, 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]')
            [CompletionResult]::new('--proxy-firewall-mode', '--proxy-firewall-mode', [CompletionResultType]::ParameterName, 'Proxies'' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--proxy-default-class', '--proxy-default-class', [CompletionResultType]::ParameterName, 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]')
            [CompletionResult]::new('--cluster-domain', '--cluster-domain', [CompletionResultType]::ParameterName, 'The cluster''s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]')
            [CompletionResult]::new('--operator-id', '--operator-id', [CompletionResultType]::ParameterName, 'Owner ID that marks Tailscale Services as this cluster''s [env: TSK8S_OPERATOR_ID]')
            [CompletionResult]::new('--orphan-grace', '--orphan-grace', [CompletionResultType]::ParameterName, 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]')
            [CompletionResult]::new('--no-prune', '--no-prune', [CompletionResultType]::ParameterName, 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]')
            [CompletionResult]::new('--max-removals', '--max-removals', [CompletionResultType]::ParameterName, 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]')
            [CompletionResult]::new('--retag', '--retag', [CompletionResultType]::ParameterName, 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]')
            [CompletionResult]::new('--keep-certificates', '--keep-certificates', [CompletionResultType]::ParameterName, 'How long to keep a deleted Ingress''s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('--all', '--all', [CompletionResultType]::ParameterName, 'Uninstall: pause the cluster, then remove every proxy, device, Tailscale Service, finalizer and status of ours')
            [CompletionResult]::new('--unclaimed-services', '--unclaimed-services', [CompletionResultType]::ParameterName, 'Also remove Tailscale Services that bear our owner ID but that nothing claims')
            [CompletionResult]::new('--stale-devices', '--stale-devices', [CompletionResultType]::ParameterName, 'Also remove offline devices that an earlier cluster left under names that we want')
            [CompletionResult]::new('--dry-run', '--dry-run', [CompletionResultType]::ParameterName, 'Print the plan and stop')
            [CompletionResult]::new('-y', '-y', [CompletionResultType]::ParameterName, 'Do not ask')
            [CompletionResult]::new('--yes', '--yes', [CompletionResultType]::ParameterName, 'Do not ask')
            [CompletionResult]::new('--force', '--force', [CompletionResultType]::ParameterName, 'Go ahead despite a running official operator, a CRD being deleted, or doubt about a device')
            [CompletionResult]::new('--diff', '--diff', [CompletionResultType]::ParameterName, 'Also show each object''s changes')
            [CompletionResult]::new('--full', '--full', [CompletionResultType]::ParameterName, 'As --diff, and with the fields that every new proxy has')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;status' {
            [CompletionResult]::new('-o', '-o', [CompletionResultType]::ParameterName, 'The form of the result')
            [CompletionResult]::new('--output', '--output', [CompletionResultType]::ParameterName, 'The form of the result')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--client-id-file', '--client-id-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s ID [env: CLIENT_ID_FILE]')
            [CompletionResult]::new('--client-secret-file', '--client-secret-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s secret [env: CLIENT_SECRET_FILE]')
            [CompletionResult]::new('--client-id', '--client-id', [CompletionResultType]::ParameterName, 'The client ID for workload identity federation [env: CLIENT_ID]')
            [CompletionResult]::new('--identity-token-file', '--identity-token-file', [CompletionResultType]::ParameterName, 'File with the OIDC token to exchange; by default the Pod''s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]')
            [CompletionResult]::new('--operator-namespace', '--operator-namespace', [CompletionResultType]::ParameterName, 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]')
            [CompletionResult]::new('--logging', '--logging', [CompletionResultType]::ParameterName, 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]')
            [CompletionResult]::new('--operator-secret', '--operator-secret', [CompletionResultType]::ParameterName, 'Secret with the state of the operator''s own node [env: OPERATOR_SECRET] [default: operator]')
            [CompletionResult]::new('--login-server', '--login-server', [CompletionResultType]::ParameterName, 'Control server, for both login and API calls, if not Tailscale''s [env: OPERATOR_LOGIN_SERVER]')
            [CompletionResult]::new('--default-load-balancer', '--default-load-balancer', [CompletionResultType]::ParameterName, 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]')
            [CompletionResult]::new('--ingress-class-name', '--ingress-class-name', [CompletionResultType]::ParameterName, 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]')
            [CompletionResult]::new('--operator-service-account', '--operator-service-account', [CompletionResultType]::ParameterName, 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]')
            [CompletionResult]::new('--operator-hostname', '--operator-hostname', [CompletionResultType]::ParameterName, 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]')
            [CompletionResult]::new('--operator-initial-tags', '--operator-initial-tags', [CompletionResultType]::ParameterName, 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]')
            [CompletionResult]::new('--apiserver-proxy', '--apiserver-proxy', [CompletionResultType]::ParameterName, 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]')
            [CompletionResult]::new('--auth-proxy', '--auth-proxy', [CompletionResultType]::ParameterName, 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]')
            [CompletionResult]::new('--proxy-image', '--proxy-image', [CompletionResultType]::ParameterName, 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]')
            [CompletionResult]::new('--k8s-proxy-image', '--k8s-proxy-image', [CompletionResultType]::ParameterName, 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]')
            [CompletionResult]::new('--proxy-tags', '--proxy-tags', [CompletionResultType]::ParameterName, 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]')
            [CompletionResult]::new('--proxy-priority-class-name', '--proxy-priority-class-name', [CompletionResultType]::ParameterName, 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]')
            [CompletionResult]::new('--proxy-firewall-mode', '--proxy-firewall-mode', [CompletionResultType]::ParameterName, 'Proxies'' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--proxy-default-class', '--proxy-default-class', [CompletionResultType]::ParameterName, 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]')
            [CompletionResult]::new('--cluster-domain', '--cluster-domain', [CompletionResultType]::ParameterName, 'The cluster''s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]')
            [CompletionResult]::new('--operator-id', '--operator-id', [CompletionResultType]::ParameterName, 'Owner ID that marks Tailscale Services as this cluster''s [env: TSK8S_OPERATOR_ID]')
            [CompletionResult]::new('--orphan-grace', '--orphan-grace', [CompletionResultType]::ParameterName, 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]')
            [CompletionResult]::new('--no-prune', '--no-prune', [CompletionResultType]::ParameterName, 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]')
            [CompletionResult]::new('--max-removals', '--max-removals', [CompletionResultType]::ParameterName, 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]')
            [CompletionResult]::new('--retag', '--retag', [CompletionResultType]::ParameterName, 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]')
            [CompletionResult]::new('--keep-certificates', '--keep-certificates', [CompletionResultType]::ParameterName, 'How long to keep a deleted Ingress''s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;doctor' {
            [CompletionResult]::new('--mode', '--mode', [CompletionResultType]::ParameterName, 'The way of running to check the rights and scopes for')
            [CompletionResult]::new('--service-account', '--service-account', [CompletionResultType]::ParameterName, 'Check the rights of this ServiceAccount, in place of your own')
            [CompletionResult]::new('--policy', '--policy', [CompletionResultType]::ParameterName, 'The tailnet policy, in HuJSON; by default the API''s, if the credentials may read it')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--client-id-file', '--client-id-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s ID [env: CLIENT_ID_FILE]')
            [CompletionResult]::new('--client-secret-file', '--client-secret-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s secret [env: CLIENT_SECRET_FILE]')
            [CompletionResult]::new('--client-id', '--client-id', [CompletionResultType]::ParameterName, 'The client ID for workload identity federation [env: CLIENT_ID]')
            [CompletionResult]::new('--identity-token-file', '--identity-token-file', [CompletionResultType]::ParameterName, 'File with the OIDC token to exchange; by default the Pod''s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]')
            [CompletionResult]::new('--operator-namespace', '--operator-namespace', [CompletionResultType]::ParameterName, 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]')
            [CompletionResult]::new('--logging', '--logging', [CompletionResultType]::ParameterName, 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]')
            [CompletionResult]::new('--operator-secret', '--operator-secret', [CompletionResultType]::ParameterName, 'Secret with the state of the operator''s own node [env: OPERATOR_SECRET] [default: operator]')
            [CompletionResult]::new('--login-server', '--login-server', [CompletionResultType]::ParameterName, 'Control server, for both login and API calls, if not Tailscale''s [env: OPERATOR_LOGIN_SERVER]')
            [CompletionResult]::new('--default-load-balancer', '--default-load-balancer', [CompletionResultType]::ParameterName, 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]')
            [CompletionResult]::new('--ingress-class-name', '--ingress-class-name', [CompletionResultType]::ParameterName, 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]')
            [CompletionResult]::new('--operator-service-account', '--operator-service-account', [CompletionResultType]::ParameterName, 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]')
            [CompletionResult]::new('--operator-hostname', '--operator-hostname', [CompletionResultType]::ParameterName, 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]')
            [CompletionResult]::new('--operator-initial-tags', '--operator-initial-tags', [CompletionResultType]::ParameterName, 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]')
            [CompletionResult]::new('--apiserver-proxy', '--apiserver-proxy', [CompletionResultType]::ParameterName, 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]')
            [CompletionResult]::new('--auth-proxy', '--auth-proxy', [CompletionResultType]::ParameterName, 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]')
            [CompletionResult]::new('--proxy-image', '--proxy-image', [CompletionResultType]::ParameterName, 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]')
            [CompletionResult]::new('--k8s-proxy-image', '--k8s-proxy-image', [CompletionResultType]::ParameterName, 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]')
            [CompletionResult]::new('--proxy-tags', '--proxy-tags', [CompletionResultType]::ParameterName, 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]')
            [CompletionResult]::new('--proxy-priority-class-name', '--proxy-priority-class-name', [CompletionResultType]::ParameterName, 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]')
            [CompletionResult]::new('--proxy-firewall-mode', '--proxy-firewall-mode', [CompletionResultType]::ParameterName, 'Proxies'' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--proxy-default-class', '--proxy-default-class', [CompletionResultType]::ParameterName, 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]')
            [CompletionResult]::new('--cluster-domain', '--cluster-domain', [CompletionResultType]::ParameterName, 'The cluster''s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]')
            [CompletionResult]::new('--operator-id', '--operator-id', [CompletionResultType]::ParameterName, 'Owner ID that marks Tailscale Services as this cluster''s [env: TSK8S_OPERATOR_ID]')
            [CompletionResult]::new('--orphan-grace', '--orphan-grace', [CompletionResultType]::ParameterName, 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]')
            [CompletionResult]::new('--no-prune', '--no-prune', [CompletionResultType]::ParameterName, 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]')
            [CompletionResult]::new('--max-removals', '--max-removals', [CompletionResultType]::ParameterName, 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]')
            [CompletionResult]::new('--retag', '--retag', [CompletionResultType]::ParameterName, 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]')
            [CompletionResult]::new('--keep-certificates', '--keep-certificates', [CompletionResultType]::ParameterName, 'How long to keep a deleted Ingress''s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;fwegress' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('apply', 'apply', [CompletionResultType]::ParameterValue, 'Program the rules')
            [CompletionResult]::new('plan', 'plan', [CompletionResultType]::ParameterValue, 'Show the difference from what the kernel holds')
            [CompletionResult]::new('remove', 'remove', [CompletionResultType]::ParameterValue, 'Take the rules out')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'tsk8s;fwegress;apply' {
            [CompletionResult]::new('--check-every', '--check-every', [CompletionResultType]::ParameterName, 'With --watch, how often to check that the kernel still has them')
            [CompletionResult]::new('--service', '--service', [CompletionResultType]::ParameterName, 'The value of the label tailscale.com/fwegress on the EndpointSlices')
            [CompletionResult]::new('--egress-svc', '--egress-svc', [CompletionResultType]::ParameterName, 'The value of the label tailscale.com/fwegress on the EndpointSlices')
            [CompletionResult]::new('--pod-ip', '--pod-ip', [CompletionResultType]::ParameterName, 'The Pod''s address; a dual-stack Pod gives both, separated by a comma')
            [CompletionResult]::new('--pod-uid', '--pod-uid', [CompletionResultType]::ParameterName, 'The Pod''s UID, which its endpoints have as their hostname')
            [CompletionResult]::new('--pod-name', '--pod-name', [CompletionResultType]::ParameterName, 'The Pod on which to set the condition TailscaleRoutesReady')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace of the Pod and the EndpointSlices')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace of the Pod and the EndpointSlices')
            [CompletionResult]::new('--backend', '--backend', [CompletionResultType]::ParameterName, 'Use this backend, and no cluster (repeatable)')
            [CompletionResult]::new('--firewall-mode', '--firewall-mode', [CompletionResultType]::ParameterName, 'The firewall to program [env: TS_DEBUG_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('--watch', '--watch', [CompletionResultType]::ParameterName, 'Keep them current')
            [CompletionResult]::new('--shared-endpoints', '--shared-endpoints', [CompletionResultType]::ParameterName, 'Also use endpoints that have no hostname')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;fwegress;plan' {
            [CompletionResult]::new('--service', '--service', [CompletionResultType]::ParameterName, 'The value of the label tailscale.com/fwegress on the EndpointSlices')
            [CompletionResult]::new('--egress-svc', '--egress-svc', [CompletionResultType]::ParameterName, 'The value of the label tailscale.com/fwegress on the EndpointSlices')
            [CompletionResult]::new('--pod-ip', '--pod-ip', [CompletionResultType]::ParameterName, 'The Pod''s address; a dual-stack Pod gives both, separated by a comma')
            [CompletionResult]::new('--pod-uid', '--pod-uid', [CompletionResultType]::ParameterName, 'The Pod''s UID, which its endpoints have as their hostname')
            [CompletionResult]::new('--pod-name', '--pod-name', [CompletionResultType]::ParameterName, 'The Pod on which to set the condition TailscaleRoutesReady')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace of the Pod and the EndpointSlices')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace of the Pod and the EndpointSlices')
            [CompletionResult]::new('--backend', '--backend', [CompletionResultType]::ParameterName, 'Use this backend, and no cluster (repeatable)')
            [CompletionResult]::new('--firewall-mode', '--firewall-mode', [CompletionResultType]::ParameterName, 'The firewall to program [env: TS_DEBUG_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('--detailed-exitcode', '--detailed-exitcode', [CompletionResultType]::ParameterName, 'Exit 2 if there is one')
            [CompletionResult]::new('--shared-endpoints', '--shared-endpoints', [CompletionResultType]::ParameterName, 'Also use endpoints that have no hostname')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;fwegress;remove' {
            [CompletionResult]::new('--service', '--service', [CompletionResultType]::ParameterName, 'The value of the label tailscale.com/fwegress on the EndpointSlices')
            [CompletionResult]::new('--egress-svc', '--egress-svc', [CompletionResultType]::ParameterName, 'The value of the label tailscale.com/fwegress on the EndpointSlices')
            [CompletionResult]::new('--pod-ip', '--pod-ip', [CompletionResultType]::ParameterName, 'The Pod''s address; a dual-stack Pod gives both, separated by a comma')
            [CompletionResult]::new('--pod-uid', '--pod-uid', [CompletionResultType]::ParameterName, 'The Pod''s UID, which its endpoints have as their hostname')
            [CompletionResult]::new('--pod-name', '--pod-name', [CompletionResultType]::ParameterName, 'The Pod on which to set the condition TailscaleRoutesReady')
            [CompletionResult]::new('-n', '-n', [CompletionResultType]::ParameterName, 'The namespace of the Pod and the EndpointSlices')
            [CompletionResult]::new('--namespace', '--namespace', [CompletionResultType]::ParameterName, 'The namespace of the Pod and the EndpointSlices')
            [CompletionResult]::new('--backend', '--backend', [CompletionResultType]::ParameterName, 'Use this backend, and no cluster (repeatable)')
            [CompletionResult]::new('--firewall-mode', '--firewall-mode', [CompletionResultType]::ParameterName, 'The firewall to program [env: TS_DEBUG_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('--shared-endpoints', '--shared-endpoints', [CompletionResultType]::ParameterName, 'Also use endpoints that have no hostname')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;fwegress;help' {
            [CompletionResult]::new('apply', 'apply', [CompletionResultType]::ParameterValue, 'Program the rules')
            [CompletionResult]::new('plan', 'plan', [CompletionResultType]::ParameterValue, 'Show the difference from what the kernel holds')
            [CompletionResult]::new('remove', 'remove', [CompletionResultType]::ParameterValue, 'Take the rules out')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'tsk8s;fwegress;help;apply' {
            break
        }
        'tsk8s;fwegress;help;plan' {
            break
        }
        'tsk8s;fwegress;help;remove' {
            break
        }
        'tsk8s;fwegress;help;help' {
            break
        }
        'tsk8s;apiserver-proxy' {
            [CompletionResult]::new('--listen', '--listen', [CompletionResultType]::ParameterName, 'Where to serve /healthz, /readyz and /metrics; empty for nowhere')
            [CompletionResult]::new('--socket', '--socket', [CompletionResultType]::ParameterName, 'tailscaled''s socket')
            [CompletionResult]::new('--proxy-port', '--proxy-port', [CompletionResultType]::ParameterName, 'The port to serve, on the tailnet and on loopback')
            [CompletionResult]::new('--tls-cert', '--tls-cert', [CompletionResultType]::ParameterName, 'A PEM certificate chain, for control servers that issue none')
            [CompletionResult]::new('--tls-key', '--tls-key', [CompletionResultType]::ParameterName, 'Its PEM private key')
            [CompletionResult]::new('--tls-reload', '--tls-reload', [CompletionResultType]::ParameterName, 'How often to fetch the certificate, or read its files, again')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--client-id-file', '--client-id-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s ID [env: CLIENT_ID_FILE]')
            [CompletionResult]::new('--client-secret-file', '--client-secret-file', [CompletionResultType]::ParameterName, 'File with an OAuth client''s secret [env: CLIENT_SECRET_FILE]')
            [CompletionResult]::new('--client-id', '--client-id', [CompletionResultType]::ParameterName, 'The client ID for workload identity federation [env: CLIENT_ID]')
            [CompletionResult]::new('--identity-token-file', '--identity-token-file', [CompletionResultType]::ParameterName, 'File with the OIDC token to exchange; by default the Pod''s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]')
            [CompletionResult]::new('--operator-namespace', '--operator-namespace', [CompletionResultType]::ParameterName, 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]')
            [CompletionResult]::new('--logging', '--logging', [CompletionResultType]::ParameterName, 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]')
            [CompletionResult]::new('--operator-secret', '--operator-secret', [CompletionResultType]::ParameterName, 'Secret with the state of the operator''s own node [env: OPERATOR_SECRET] [default: operator]')
            [CompletionResult]::new('--login-server', '--login-server', [CompletionResultType]::ParameterName, 'Control server, for both login and API calls, if not Tailscale''s [env: OPERATOR_LOGIN_SERVER]')
            [CompletionResult]::new('--default-load-balancer', '--default-load-balancer', [CompletionResultType]::ParameterName, 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]')
            [CompletionResult]::new('--ingress-class-name', '--ingress-class-name', [CompletionResultType]::ParameterName, 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]')
            [CompletionResult]::new('--operator-service-account', '--operator-service-account', [CompletionResultType]::ParameterName, 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]')
            [CompletionResult]::new('--operator-hostname', '--operator-hostname', [CompletionResultType]::ParameterName, 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]')
            [CompletionResult]::new('--operator-initial-tags', '--operator-initial-tags', [CompletionResultType]::ParameterName, 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]')
            [CompletionResult]::new('--apiserver-proxy', '--apiserver-proxy', [CompletionResultType]::ParameterName, 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]')
            [CompletionResult]::new('--auth-proxy', '--auth-proxy', [CompletionResultType]::ParameterName, 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]')
            [CompletionResult]::new('--proxy-image', '--proxy-image', [CompletionResultType]::ParameterName, 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]')
            [CompletionResult]::new('--k8s-proxy-image', '--k8s-proxy-image', [CompletionResultType]::ParameterName, 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]')
            [CompletionResult]::new('--proxy-tags', '--proxy-tags', [CompletionResultType]::ParameterName, 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]')
            [CompletionResult]::new('--proxy-priority-class-name', '--proxy-priority-class-name', [CompletionResultType]::ParameterName, 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]')
            [CompletionResult]::new('--proxy-firewall-mode', '--proxy-firewall-mode', [CompletionResultType]::ParameterName, 'Proxies'' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--proxy-default-class', '--proxy-default-class', [CompletionResultType]::ParameterName, 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]')
            [CompletionResult]::new('--cluster-domain', '--cluster-domain', [CompletionResultType]::ParameterName, 'The cluster''s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]')
            [CompletionResult]::new('--operator-id', '--operator-id', [CompletionResultType]::ParameterName, 'Owner ID that marks Tailscale Services as this cluster''s [env: TSK8S_OPERATOR_ID]')
            [CompletionResult]::new('--orphan-grace', '--orphan-grace', [CompletionResultType]::ParameterName, 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]')
            [CompletionResult]::new('--no-prune', '--no-prune', [CompletionResultType]::ParameterName, 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]')
            [CompletionResult]::new('--max-removals', '--max-removals', [CompletionResultType]::ParameterName, 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]')
            [CompletionResult]::new('--retag', '--retag', [CompletionResultType]::ParameterName, 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]')
            [CompletionResult]::new('--keep-certificates', '--keep-certificates', [CompletionResultType]::ParameterName, 'How long to keep a deleted Ingress''s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;manifests' {
            [CompletionResult]::new('--mode', '--mode', [CompletionResultType]::ParameterName, 'How tsk8s is to run')
            [CompletionResult]::new('--image', '--image', [CompletionResultType]::ParameterName, 'The tsk8s image, built from the Dockerfile')
            [CompletionResult]::new('--schedule', '--schedule', [CompletionResultType]::ParameterName, 'The CronJob''s schedule')
            [CompletionResult]::new('--service-account', '--service-account', [CompletionResultType]::ParameterName, 'The ServiceAccount to run as [default: operator, or tsk8s-ci]')
            [CompletionResult]::new('--client-id', '--client-id', [CompletionResultType]::ParameterName, 'Use workload identity federation with this client, in place of Secret operator-oauth')
            [CompletionResult]::new('--audience', '--audience', [CompletionResultType]::ParameterName, 'The audience of the projected token')
            [CompletionResult]::new('--kubeconfig', '--kubeconfig', [CompletionResultType]::ParameterName, 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod''s own identity')
            [CompletionResult]::new('--context', '--context', [CompletionResultType]::ParameterName, 'The kubeconfig context to use')
            [CompletionResult]::new('--request-timeout', '--request-timeout', [CompletionResultType]::ParameterName, 'How long one request to either API may take')
            [CompletionResult]::new('--operator-namespace', '--operator-namespace', [CompletionResultType]::ParameterName, 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]')
            [CompletionResult]::new('--logging', '--logging', [CompletionResultType]::ParameterName, 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]')
            [CompletionResult]::new('--operator-secret', '--operator-secret', [CompletionResultType]::ParameterName, 'Secret with the state of the operator''s own node [env: OPERATOR_SECRET] [default: operator]')
            [CompletionResult]::new('--login-server', '--login-server', [CompletionResultType]::ParameterName, 'Control server, for both login and API calls, if not Tailscale''s [env: OPERATOR_LOGIN_SERVER]')
            [CompletionResult]::new('--default-load-balancer', '--default-load-balancer', [CompletionResultType]::ParameterName, 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]')
            [CompletionResult]::new('--ingress-class-name', '--ingress-class-name', [CompletionResultType]::ParameterName, 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]')
            [CompletionResult]::new('--operator-service-account', '--operator-service-account', [CompletionResultType]::ParameterName, 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]')
            [CompletionResult]::new('--operator-hostname', '--operator-hostname', [CompletionResultType]::ParameterName, 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]')
            [CompletionResult]::new('--operator-initial-tags', '--operator-initial-tags', [CompletionResultType]::ParameterName, 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]')
            [CompletionResult]::new('--apiserver-proxy', '--apiserver-proxy', [CompletionResultType]::ParameterName, 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]')
            [CompletionResult]::new('--auth-proxy', '--auth-proxy', [CompletionResultType]::ParameterName, 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]')
            [CompletionResult]::new('--proxy-image', '--proxy-image', [CompletionResultType]::ParameterName, 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]')
            [CompletionResult]::new('--k8s-proxy-image', '--k8s-proxy-image', [CompletionResultType]::ParameterName, 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]')
            [CompletionResult]::new('--proxy-tags', '--proxy-tags', [CompletionResultType]::ParameterName, 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]')
            [CompletionResult]::new('--proxy-priority-class-name', '--proxy-priority-class-name', [CompletionResultType]::ParameterName, 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]')
            [CompletionResult]::new('--proxy-firewall-mode', '--proxy-firewall-mode', [CompletionResultType]::ParameterName, 'Proxies'' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]')
            [CompletionResult]::new('--proxy-default-class', '--proxy-default-class', [CompletionResultType]::ParameterName, 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]')
            [CompletionResult]::new('--cluster-domain', '--cluster-domain', [CompletionResultType]::ParameterName, 'The cluster''s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]')
            [CompletionResult]::new('--operator-id', '--operator-id', [CompletionResultType]::ParameterName, 'Owner ID that marks Tailscale Services as this cluster''s [env: TSK8S_OPERATOR_ID]')
            [CompletionResult]::new('--orphan-grace', '--orphan-grace', [CompletionResultType]::ParameterName, 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]')
            [CompletionResult]::new('--no-prune', '--no-prune', [CompletionResultType]::ParameterName, 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]')
            [CompletionResult]::new('--max-removals', '--max-removals', [CompletionResultType]::ParameterName, 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]')
            [CompletionResult]::new('--retag', '--retag', [CompletionResultType]::ParameterName, 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]')
            [CompletionResult]::new('--keep-certificates', '--keep-certificates', [CompletionResultType]::ParameterName, 'How long to keep a deleted Ingress''s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]')
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('--allow-impersonation', '--allow-impersonation', [CompletionResultType]::ParameterName, 'Add ServiceAccount kube-apiserver-auth-proxy, which kube-apiserver ProxyGroups in auth mode need')
            [CompletionResult]::new('--with-secrets', '--with-secrets', [CompletionResultType]::ParameterName, 'Let the ci identity read Secrets, and with them node keys and the write credential')
            [CompletionResult]::new('--no-crds', '--no-crds', [CompletionResultType]::ParameterName, 'Leave the CRDs out')
            [CompletionResult]::new('--from-operator', '--from-operator', [CompletionResultType]::ParameterName, 'Copy the settings, credentials volume and ServiceAccount of the official operator''s Deployment')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help (see more with ''--help'')')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;crds' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;completions' {
            [CompletionResult]::new('--color', '--color', [CompletionResultType]::ParameterName, 'When to use colour; `auto` honours NO_COLOR')
            [CompletionResult]::new('--log-format', '--log-format', [CompletionResultType]::ParameterName, 'The form of the logs on stderr')
            [CompletionResult]::new('-h', '-h', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('--help', '--help', [CompletionResultType]::ParameterName, 'Print help')
            [CompletionResult]::new('-V', '-V ', [CompletionResultType]::ParameterName, 'Print version')
            [CompletionResult]::new('--version', '--version', [CompletionResultType]::ParameterName, 'Print version')
            break
        }
        'tsk8s;help' {
            [CompletionResult]::new('plan', 'plan', [CompletionResultType]::ParameterValue, 'Print what would open, to whom, and what would be disrupted; needs read access only')
            [CompletionResult]::new('access', 'access', [CompletionResultType]::ParameterValue, 'List every way into and out of the cluster, and who can use it')
            [CompletionResult]::new('reconcile', 'reconcile', [CompletionResultType]::ParameterValue, 'Print the plan, apply it and exit')
            [CompletionResult]::new('watch', 'watch', [CompletionResultType]::ParameterValue, 'Keep reconciling, as an operator')
            [CompletionResult]::new('cleanup', 'cleanup', [CompletionResultType]::ParameterValue, 'Finish deletions and remove leftovers; --all uninstalls')
            [CompletionResult]::new('status', 'status', [CompletionResultType]::ParameterValue, 'Show each resource, its tailnet name and what it is waiting for')
            [CompletionResult]::new('doctor', 'doctor', [CompletionResultType]::ParameterValue, 'Check whether the set-up can work')
            [CompletionResult]::new('fwegress', 'fwegress', [CompletionResultType]::ParameterValue, 'Spread the traffic sent to a Pod over egress proxies')
            [CompletionResult]::new('apiserver-proxy', 'apiserver-proxy', [CompletionResultType]::ParameterValue, 'Serve the Kubernetes API to the tailnet, beside a tailscaled')
            [CompletionResult]::new('manifests', 'manifests', [CompletionResultType]::ParameterValue, 'Print everything needed to install tsk8s')
            [CompletionResult]::new('crds', 'crds', [CompletionResultType]::ParameterValue, 'Print the CustomResourceDefinitions')
            [CompletionResult]::new('completions', 'completions', [CompletionResultType]::ParameterValue, 'Print a shell''s completion script')
            [CompletionResult]::new('help', 'help', [CompletionResultType]::ParameterValue, 'Print this message or the help of the given subcommand(s)')
            break
        }
        'tsk8s;help;plan' {
            break
        }
        'tsk8s;help;access' {
            break
        }
        'tsk8s;help;reconcile' {
            break
        }
        'tsk8s;help;watch' {
            break
        }
        'tsk8s;help;cleanup' {
            break
        }
        'tsk8s;help;status' {
            break
        }
        'tsk8s;help;doctor' {
            break
        }
        'tsk8s;help;fwegress' {
            [CompletionResult]::new('apply', 'apply', [CompletionResultType]::ParameterValue, 'Program the rules')
            [CompletionResult]::new('plan', 'plan', [CompletionResultType]::ParameterValue, 'Show the difference from what the kernel holds')
            [CompletionResult]::new('remove', 'remove', [CompletionResultType]::ParameterValue, 'Take the rules out')
            break
        }
        'tsk8s;help;fwegress;apply' {
            break
        }
        'tsk8s;help;fwegress;plan' {
            break
        }
        'tsk8s;help;fwegress;remove' {
            break
        }
        'tsk8s;help;apiserver-proxy' {
            break
        }
        'tsk8s;help;manifests' {
            break
        }
        'tsk8s;help;crds' {
            break
        }
        'tsk8s;help;completions' {
            break
        }
        'tsk8s;help;help' {
            break
        }
    })

    $completions.Where{ $_.CompletionText -like "$wordToComplete*" } |
        Sort-Object -Property ListItemText
}
