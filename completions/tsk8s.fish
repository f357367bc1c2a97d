# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_tsk8s_global_optspecs
    string join \n color= log-format= h/help V/version
end

function __fish_tsk8s_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_tsk8s_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_tsk8s_using_subcommand
    set -l cmd (__fish_tsk8s_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c tsk8s -n "__fish_tsk8s_needs_command" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_needs_command" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_needs_command" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "plan" -d 'Print what would open, to whom, and what would be disrupted; needs read access only'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "access" -d 'List every way into and out of the cluster, and who can use it'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "reconcile" -d 'Print the plan, apply it and exit'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "watch" -d 'Keep reconciling, as an operator'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "cleanup" -d 'Finish deletions and remove leftovers; --all uninstalls'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "status" -d 'Show each resource, its tailnet name and whether it works'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "describe" -d 'Show one resource: its exposures, devices, children and Events, and what to do next'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "doctor" -d 'Check whether the set-up can work'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "fwegress" -d 'Spread the traffic sent to a Pod over egress proxies'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "apiserver-proxy" -d 'Serve the Kubernetes API to the tailnet, beside a tailscaled'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "manifests" -d 'Print everything needed to install tsk8s'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "crds" -d 'Print the CustomResourceDefinitions'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c tsk8s -n "__fish_tsk8s_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l fail-on -d 'Exit 1 if the plan earns one of these marks, separated by commas' -r -f -a "open\t'A new exposure, or one with a new backend, selector, tag or source'
public\t'Something new on the internet, or a new backend for what is there'
route\t'A subnet route that no former one of its resource covers'
exit-node\t'A new exit node'
close\t'An exposure that goes'
restart\t'A Pod that restarts'
device-removal\t'A device that is deleted'
policy\t'A finding against the tailnet policy'
unread\t'An input that may hold resources of ours, and could not be read'"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l only -d 'Only this resource, such as svc/web or Service/shop/web, even through a cluster-wide pause (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l delete -d 'Plan as if this resource were deleted (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l base -d 'The previous revision, as git:REF or a path (repeatable); what it holds and -f does not is deleted' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l base-policy -d 'The previous revision\'s policy, to show who gains or loses access' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -s f -l filename -d 'As if these manifests were applied: a file, a folder, or - (repeatable)' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -s k -l kustomize -d 'As -f, for the kustomization in this folder and no other (repeatable)' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -s n -l namespace -d 'The namespace of manifests and resources that name none; `access` also lists no other' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l exclude -d 'Leave out the files and folders that match (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l set -d 'The value of a variable, as Flux would substitute it (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l policy -d 'The tailnet policy, in HuJSON; by default the API\'s, if the credentials may read it' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l from -d 'Only what this login name, or a device with these tags joined by commas, can reach (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -s o -l output -d 'The form of the plan' -r -f -a "text\t''
json\t''
markdown\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l max-bytes -d 'The most Markdown to print; GitHub takes 65,536 characters' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l client-id-file -d 'File with an OAuth client\'s ID [env: CLIENT_ID_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l client-secret-file -d 'File with an OAuth client\'s secret [env: CLIENT_SECRET_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l client-id -d 'The client ID for workload identity federation [env: CLIENT_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l identity-token-file -d 'File with the OIDC token to exchange; by default the Pod\'s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l operator-namespace -d 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l logging -d 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l operator-secret -d 'Secret with the state of the operator\'s own node [env: OPERATOR_SECRET] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l login-server -d 'Control server, for both login and API calls, if not Tailscale\'s [env: OPERATOR_LOGIN_SERVER]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l default-load-balancer -d 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l ingress-class-name -d 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l operator-service-account -d 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l operator-hostname -d 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l operator-initial-tags -d 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l apiserver-proxy -d 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l auth-proxy -d 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l proxy-image -d 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l k8s-proxy-image -d 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l proxy-tags -d 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l proxy-priority-class-name -d 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l proxy-firewall-mode -d 'Proxies\' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l proxy-default-class -d 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l cluster-domain -d 'The cluster\'s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l operator-id -d 'Owner ID that marks Tailscale Services as this cluster\'s [env: TSK8S_OPERATOR_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l orphan-grace -d 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l no-prune -d 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l max-removals -d 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l reclaim-tag -d 'A tag that only this cluster gives; a former cluster\'s devices with it give up their names [env: TSK8S_RECLAIM_TAG]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l max-restarts -d 'How many resources a shared change restarts at a time, after the first; 100% is all at once [env: TSK8S_MAX_RESTARTS] [default: 25%]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l disruption-budgets -d 'Give each resource with several replicas a PodDisruptionBudget [env: TSK8S_DISRUPTION_BUDGETS] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l namespace-rules -d 'YAML that limits the tags, names and ways in or out of each namespace [env: TSK8S_NAMESPACE_RULES]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l unprivileged -d 'Run proxies in userspace, under the restricted Pod Security level [env: TSK8S_UNPRIVILEGED] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l account-per-proxy -d 'Also give privileged proxies rights to their own Secrets alone [env: TSK8S_ACCOUNT_PER_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l retag -d 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l keep-certificates -d 'How long to keep a deleted Ingress\'s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l detailed-exitcode -d 'Exit 2 if there are changes'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l ignore-invalid -d 'Invalid resources do not make the exit code 1'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l force -d 'Go ahead despite a running official operator, a CRD being deleted, or doubt about a device'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l offline -d 'Take the cluster to be empty, and use no kubeconfig or credentials'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l allow-remote -d 'Let kustomize fetch what the files refer to on the network'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l diff -d 'Also show each object\'s changes'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -l full -d 'As --diff, and with the fields that every new proxy has'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand plan" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -s o -l output -d 'The form of the list' -r -f -a "text\t''
json\t''
markdown\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l fail-on -d 'Exit 1 if the plan earns one of these marks, separated by commas' -r -f -a "open\t'A new exposure, or one with a new backend, selector, tag or source'
public\t'Something new on the internet, or a new backend for what is there'
route\t'A subnet route that no former one of its resource covers'
exit-node\t'A new exit node'
close\t'An exposure that goes'
restart\t'A Pod that restarts'
device-removal\t'A device that is deleted'
policy\t'A finding against the tailnet policy'
unread\t'An input that may hold resources of ours, and could not be read'"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -s f -l filename -d 'As if these manifests were applied: a file, a folder, or - (repeatable)' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -s k -l kustomize -d 'As -f, for the kustomization in this folder and no other (repeatable)' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -s n -l namespace -d 'The namespace of manifests and resources that name none; `access` also lists no other' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l exclude -d 'Leave out the files and folders that match (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l set -d 'The value of a variable, as Flux would substitute it (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l policy -d 'The tailnet policy, in HuJSON; by default the API\'s, if the credentials may read it' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l from -d 'Only what this login name, or a device with these tags joined by commas, can reach (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l client-id-file -d 'File with an OAuth client\'s ID [env: CLIENT_ID_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l client-secret-file -d 'File with an OAuth client\'s secret [env: CLIENT_SECRET_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l client-id -d 'The client ID for workload identity federation [env: CLIENT_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l identity-token-file -d 'File with the OIDC token to exchange; by default the Pod\'s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l operator-namespace -d 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l logging -d 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l operator-secret -d 'Secret with the state of the operator\'s own node [env: OPERATOR_SECRET] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l login-server -d 'Control server, for both login and API calls, if not Tailscale\'s [env: OPERATOR_LOGIN_SERVER]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l default-load-balancer -d 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l ingress-class-name -d 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l operator-service-account -d 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l operator-hostname -d 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l operator-initial-tags -d 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l apiserver-proxy -d 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l auth-proxy -d 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l proxy-image -d 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l k8s-proxy-image -d 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l proxy-tags -d 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l proxy-priority-class-name -d 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l proxy-firewall-mode -d 'Proxies\' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l proxy-default-class -d 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l cluster-domain -d 'The cluster\'s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l operator-id -d 'Owner ID that marks Tailscale Services as this cluster\'s [env: TSK8S_OPERATOR_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l orphan-grace -d 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l no-prune -d 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l max-removals -d 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l reclaim-tag -d 'A tag that only this cluster gives; a former cluster\'s devices with it give up their names [env: TSK8S_RECLAIM_TAG]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l max-restarts -d 'How many resources a shared change restarts at a time, after the first; 100% is all at once [env: TSK8S_MAX_RESTARTS] [default: 25%]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l disruption-budgets -d 'Give each resource with several replicas a PodDisruptionBudget [env: TSK8S_DISRUPTION_BUDGETS] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l namespace-rules -d 'YAML that limits the tags, names and ways in or out of each namespace [env: TSK8S_NAMESPACE_RULES]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l unprivileged -d 'Run proxies in userspace, under the restricted Pod Security level [env: TSK8S_UNPRIVILEGED] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l account-per-proxy -d 'Also give privileged proxies rights to their own Secrets alone [env: TSK8S_ACCOUNT_PER_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l retag -d 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l keep-certificates -d 'How long to keep a deleted Ingress\'s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l offline -d 'Take the cluster to be empty, and use no kubeconfig or credentials'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -l allow-remote -d 'Let kustomize fetch what the files refer to on the network'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand access" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l settle -d 'Stay for up to this long while what the run has changed is coming up. Running out is no failure' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -s n -l namespace -d 'The namespace of resources that --only names without one' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l metrics-file -d 'Write Prometheus metrics to this file at the end' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l fail-on -d 'Exit 1 if the plan earns one of these marks, separated by commas' -r -f -a "open\t'A new exposure, or one with a new backend, selector, tag or source'
public\t'Something new on the internet, or a new backend for what is there'
route\t'A subnet route that no former one of its resource covers'
exit-node\t'A new exit node'
close\t'An exposure that goes'
restart\t'A Pod that restarts'
device-removal\t'A device that is deleted'
policy\t'A finding against the tailnet policy'
unread\t'An input that may hold resources of ours, and could not be read'"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l only -d 'Only this resource, such as svc/web or Service/shop/web, even through a cluster-wide pause (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l timeout -d 'Give up after this long' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l lock-timeout -d 'How long to wait for another writer\'s Lease' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l teardown-wait -d 'How long to wait for Pods to go; the next run finishes what is left' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l concurrency -d 'How many resources to apply at once, for the cluster and for each tailnet' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -s o -l output -d 'The form of the plan' -r -f -a "text\t''
json\t''
markdown\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l max-bytes -d 'The most Markdown to print; GitHub takes 65,536 characters' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l client-id-file -d 'File with an OAuth client\'s ID [env: CLIENT_ID_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l client-secret-file -d 'File with an OAuth client\'s secret [env: CLIENT_SECRET_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l client-id -d 'The client ID for workload identity federation [env: CLIENT_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l identity-token-file -d 'File with the OIDC token to exchange; by default the Pod\'s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l operator-namespace -d 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l logging -d 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l operator-secret -d 'Secret with the state of the operator\'s own node [env: OPERATOR_SECRET] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l login-server -d 'Control server, for both login and API calls, if not Tailscale\'s [env: OPERATOR_LOGIN_SERVER]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l default-load-balancer -d 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l ingress-class-name -d 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l operator-service-account -d 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l operator-hostname -d 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l operator-initial-tags -d 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l apiserver-proxy -d 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l auth-proxy -d 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l proxy-image -d 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l k8s-proxy-image -d 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l proxy-tags -d 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l proxy-priority-class-name -d 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l proxy-firewall-mode -d 'Proxies\' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l proxy-default-class -d 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l cluster-domain -d 'The cluster\'s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l operator-id -d 'Owner ID that marks Tailscale Services as this cluster\'s [env: TSK8S_OPERATOR_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l orphan-grace -d 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l no-prune -d 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l max-removals -d 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l reclaim-tag -d 'A tag that only this cluster gives; a former cluster\'s devices with it give up their names [env: TSK8S_RECLAIM_TAG]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l max-restarts -d 'How many resources a shared change restarts at a time, after the first; 100% is all at once [env: TSK8S_MAX_RESTARTS] [default: 25%]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l disruption-budgets -d 'Give each resource with several replicas a PodDisruptionBudget [env: TSK8S_DISRUPTION_BUDGETS] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l namespace-rules -d 'YAML that limits the tags, names and ways in or out of each namespace [env: TSK8S_NAMESPACE_RULES]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l unprivileged -d 'Run proxies in userspace, under the restricted Pod Security level [env: TSK8S_UNPRIVILEGED] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l account-per-proxy -d 'Also give privileged proxies rights to their own Secrets alone [env: TSK8S_ACCOUNT_PER_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l retag -d 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l keep-certificates -d 'How long to keep a deleted Ingress\'s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l wait -d 'Stay until every resource is ready, or --timeout runs out'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l ignore-invalid -d 'Invalid resources do not make the exit code 1'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l force -d 'Go ahead despite a running official operator, a CRD being deleted, or doubt about a device'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l diff -d 'Also show each object\'s changes'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -l full -d 'As --diff, and with the fields that every new proxy has'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand reconcile" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l resync -d 'How often to read the tailnet anew and plan everything, to catch drift' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l listen -d 'Where to serve /healthz, /readyz and /metrics; empty for nowhere' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l concurrency -d 'How many resources to apply at once, for the cluster and for each tailnet' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l socket -d 'tailscaled\'s socket' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l proxy-port -d 'The port to serve, on the tailnet and on loopback' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l tls-cert -d 'A PEM certificate chain, for control servers that issue none' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l tls-key -d 'Its PEM private key' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l tls-reload -d 'How often to fetch the certificate, or read its files, again' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l client-id-file -d 'File with an OAuth client\'s ID [env: CLIENT_ID_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l client-secret-file -d 'File with an OAuth client\'s secret [env: CLIENT_SECRET_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l client-id -d 'The client ID for workload identity federation [env: CLIENT_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l identity-token-file -d 'File with the OIDC token to exchange; by default the Pod\'s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l operator-namespace -d 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l logging -d 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l operator-secret -d 'Secret with the state of the operator\'s own node [env: OPERATOR_SECRET] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l login-server -d 'Control server, for both login and API calls, if not Tailscale\'s [env: OPERATOR_LOGIN_SERVER]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l default-load-balancer -d 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l ingress-class-name -d 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l operator-service-account -d 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l operator-hostname -d 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l operator-initial-tags -d 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l apiserver-proxy -d 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l auth-proxy -d 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l proxy-image -d 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l k8s-proxy-image -d 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l proxy-tags -d 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l proxy-priority-class-name -d 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l proxy-firewall-mode -d 'Proxies\' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l proxy-default-class -d 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l cluster-domain -d 'The cluster\'s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l operator-id -d 'Owner ID that marks Tailscale Services as this cluster\'s [env: TSK8S_OPERATOR_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l orphan-grace -d 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l no-prune -d 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l max-removals -d 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l reclaim-tag -d 'A tag that only this cluster gives; a former cluster\'s devices with it give up their names [env: TSK8S_RECLAIM_TAG]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l max-restarts -d 'How many resources a shared change restarts at a time, after the first; 100% is all at once [env: TSK8S_MAX_RESTARTS] [default: 25%]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l disruption-budgets -d 'Give each resource with several replicas a PodDisruptionBudget [env: TSK8S_DISRUPTION_BUDGETS] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l namespace-rules -d 'YAML that limits the tags, names and ways in or out of each namespace [env: TSK8S_NAMESPACE_RULES]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l unprivileged -d 'Run proxies in userspace, under the restricted Pod Security level [env: TSK8S_UNPRIVILEGED] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l account-per-proxy -d 'Also give privileged proxies rights to their own Secrets alone [env: TSK8S_ACCOUNT_PER_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l retag -d 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l keep-certificates -d 'How long to keep a deleted Ingress\'s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -l force -d 'Go ahead despite a running official operator, a CRD being deleted, or doubt about a device'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand watch" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l offline-for -d 'How long a stale device must have been offline' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l release-owner -d 'Drop this dead cluster\'s claim on Tailscale Services' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l transfer-owner -d 'Hand our Tailscale Services to this owner ID, and use it from now on' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l timeout -d 'Give up after this long' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l lock-timeout -d 'How long to wait for another writer\'s Lease' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l teardown-wait -d 'How long to wait for Pods to go; the next run finishes what is left' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l concurrency -d 'How many resources to apply at once, for the cluster and for each tailnet' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -s o -l output -d 'The form of the plan' -r -f -a "text\t''
json\t''
markdown\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l max-bytes -d 'The most Markdown to print; GitHub takes 65,536 characters' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l client-id-file -d 'File with an OAuth client\'s ID [env: CLIENT_ID_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l client-secret-file -d 'File with an OAuth client\'s secret [env: CLIENT_SECRET_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l client-id -d 'The client ID for workload identity federation [env: CLIENT_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l identity-token-file -d 'File with the OIDC token to exchange; by default the Pod\'s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l operator-namespace -d 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l logging -d 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l operator-secret -d 'Secret with the state of the operator\'s own node [env: OPERATOR_SECRET] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l login-server -d 'Control server, for both login and API calls, if not Tailscale\'s [env: OPERATOR_LOGIN_SERVER]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l default-load-balancer -d 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l ingress-class-name -d 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l operator-service-account -d 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l operator-hostname -d 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l operator-initial-tags -d 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l apiserver-proxy -d 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l auth-proxy -d 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l proxy-image -d 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l k8s-proxy-image -d 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l proxy-tags -d 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l proxy-priority-class-name -d 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l proxy-firewall-mode -d 'Proxies\' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l proxy-default-class -d 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l cluster-domain -d 'The cluster\'s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l operator-id -d 'Owner ID that marks Tailscale Services as this cluster\'s [env: TSK8S_OPERATOR_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l orphan-grace -d 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l no-prune -d 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l max-removals -d 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l reclaim-tag -d 'A tag that only this cluster gives; a former cluster\'s devices with it give up their names [env: TSK8S_RECLAIM_TAG]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l max-restarts -d 'How many resources a shared change restarts at a time, after the first; 100% is all at once [env: TSK8S_MAX_RESTARTS] [default: 25%]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l disruption-budgets -d 'Give each resource with several replicas a PodDisruptionBudget [env: TSK8S_DISRUPTION_BUDGETS] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l namespace-rules -d 'YAML that limits the tags, names and ways in or out of each namespace [env: TSK8S_NAMESPACE_RULES]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l unprivileged -d 'Run proxies in userspace, under the restricted Pod Security level [env: TSK8S_UNPRIVILEGED] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l account-per-proxy -d 'Also give privileged proxies rights to their own Secrets alone [env: TSK8S_ACCOUNT_PER_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l retag -d 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l keep-certificates -d 'How long to keep a deleted Ingress\'s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l all -d 'Uninstall: pause the cluster, then remove every proxy, device, Tailscale Service, finalizer and status of ours'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l forbidden -d 'Also remove what resources keep against TSK8S_NAMESPACE_RULES'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l unclaimed-services -d 'Also remove Tailscale Services that bear our owner ID but that nothing claims'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l stale-devices -d 'Also remove offline devices that an earlier cluster left under names that we want'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l dry-run -d 'Print the plan and stop'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -s y -l yes -d 'Do not ask'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l force -d 'Go ahead despite a running official operator, a CRD being deleted, or doubt about a device'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l diff -d 'Also show each object\'s changes'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -l full -d 'As --diff, and with the fields that every new proxy has'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand cleanup" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -s n -l namespace -d 'Only this namespace\'s resources, and the namespace of those that are named without one' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -s o -l output -d 'The form of the result' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l client-id-file -d 'File with an OAuth client\'s ID [env: CLIENT_ID_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l client-secret-file -d 'File with an OAuth client\'s secret [env: CLIENT_SECRET_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l client-id -d 'The client ID for workload identity federation [env: CLIENT_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l identity-token-file -d 'File with the OIDC token to exchange; by default the Pod\'s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l operator-namespace -d 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l logging -d 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l operator-secret -d 'Secret with the state of the operator\'s own node [env: OPERATOR_SECRET] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l login-server -d 'Control server, for both login and API calls, if not Tailscale\'s [env: OPERATOR_LOGIN_SERVER]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l default-load-balancer -d 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l ingress-class-name -d 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l operator-service-account -d 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l operator-hostname -d 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l operator-initial-tags -d 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l apiserver-proxy -d 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l auth-proxy -d 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l proxy-image -d 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l k8s-proxy-image -d 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l proxy-tags -d 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l proxy-priority-class-name -d 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l proxy-firewall-mode -d 'Proxies\' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l proxy-default-class -d 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l cluster-domain -d 'The cluster\'s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l operator-id -d 'Owner ID that marks Tailscale Services as this cluster\'s [env: TSK8S_OPERATOR_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l orphan-grace -d 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l no-prune -d 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l max-removals -d 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l reclaim-tag -d 'A tag that only this cluster gives; a former cluster\'s devices with it give up their names [env: TSK8S_RECLAIM_TAG]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l max-restarts -d 'How many resources a shared change restarts at a time, after the first; 100% is all at once [env: TSK8S_MAX_RESTARTS] [default: 25%]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l disruption-budgets -d 'Give each resource with several replicas a PodDisruptionBudget [env: TSK8S_DISRUPTION_BUDGETS] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l namespace-rules -d 'YAML that limits the tags, names and ways in or out of each namespace [env: TSK8S_NAMESPACE_RULES]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l unprivileged -d 'Run proxies in userspace, under the restricted Pod Security level [env: TSK8S_UNPRIVILEGED] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l account-per-proxy -d 'Also give privileged proxies rights to their own Secrets alone [env: TSK8S_ACCOUNT_PER_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l retag -d 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l keep-certificates -d 'How long to keep a deleted Ingress\'s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -l check -d 'Exit 1 unless all are ready'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand status" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -s n -l namespace -d 'The namespace of a resource that is named without one' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l client-id-file -d 'File with an OAuth client\'s ID [env: CLIENT_ID_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l client-secret-file -d 'File with an OAuth client\'s secret [env: CLIENT_SECRET_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l client-id -d 'The client ID for workload identity federation [env: CLIENT_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l identity-token-file -d 'File with the OIDC token to exchange; by default the Pod\'s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l operator-namespace -d 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l logging -d 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l operator-secret -d 'Secret with the state of the operator\'s own node [env: OPERATOR_SECRET] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l login-server -d 'Control server, for both login and API calls, if not Tailscale\'s [env: OPERATOR_LOGIN_SERVER]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l default-load-balancer -d 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l ingress-class-name -d 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l operator-service-account -d 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l operator-hostname -d 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l operator-initial-tags -d 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l apiserver-proxy -d 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l auth-proxy -d 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l proxy-image -d 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l k8s-proxy-image -d 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l proxy-tags -d 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l proxy-priority-class-name -d 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l proxy-firewall-mode -d 'Proxies\' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l proxy-default-class -d 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l cluster-domain -d 'The cluster\'s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l operator-id -d 'Owner ID that marks Tailscale Services as this cluster\'s [env: TSK8S_OPERATOR_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l orphan-grace -d 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l no-prune -d 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l max-removals -d 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l reclaim-tag -d 'A tag that only this cluster gives; a former cluster\'s devices with it give up their names [env: TSK8S_RECLAIM_TAG]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l max-restarts -d 'How many resources a shared change restarts at a time, after the first; 100% is all at once [env: TSK8S_MAX_RESTARTS] [default: 25%]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l disruption-budgets -d 'Give each resource with several replicas a PodDisruptionBudget [env: TSK8S_DISRUPTION_BUDGETS] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l namespace-rules -d 'YAML that limits the tags, names and ways in or out of each namespace [env: TSK8S_NAMESPACE_RULES]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l unprivileged -d 'Run proxies in userspace, under the restricted Pod Security level [env: TSK8S_UNPRIVILEGED] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l account-per-proxy -d 'Also give privileged proxies rights to their own Secrets alone [env: TSK8S_ACCOUNT_PER_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l retag -d 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l keep-certificates -d 'How long to keep a deleted Ingress\'s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand describe" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l mode -d 'The way of running to check the rights and scopes for' -r -f -a "cronjob\t'`reconcile` on a schedule'
operator\t'`watch` in a Deployment'
ci\t'A read-only identity for `plan`'"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l service-account -d 'Check the rights of this ServiceAccount, in place of your own' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l policy -d 'The tailnet policy, in HuJSON; by default the API\'s, if the credentials may read it' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l client-id-file -d 'File with an OAuth client\'s ID [env: CLIENT_ID_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l client-secret-file -d 'File with an OAuth client\'s secret [env: CLIENT_SECRET_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l client-id -d 'The client ID for workload identity federation [env: CLIENT_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l identity-token-file -d 'File with the OIDC token to exchange; by default the Pod\'s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l operator-namespace -d 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l logging -d 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l operator-secret -d 'Secret with the state of the operator\'s own node [env: OPERATOR_SECRET] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l login-server -d 'Control server, for both login and API calls, if not Tailscale\'s [env: OPERATOR_LOGIN_SERVER]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l default-load-balancer -d 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l ingress-class-name -d 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l operator-service-account -d 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l operator-hostname -d 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l operator-initial-tags -d 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l apiserver-proxy -d 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l auth-proxy -d 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l proxy-image -d 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l k8s-proxy-image -d 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l proxy-tags -d 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l proxy-priority-class-name -d 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l proxy-firewall-mode -d 'Proxies\' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l proxy-default-class -d 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l cluster-domain -d 'The cluster\'s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l operator-id -d 'Owner ID that marks Tailscale Services as this cluster\'s [env: TSK8S_OPERATOR_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l orphan-grace -d 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l no-prune -d 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l max-removals -d 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l reclaim-tag -d 'A tag that only this cluster gives; a former cluster\'s devices with it give up their names [env: TSK8S_RECLAIM_TAG]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l max-restarts -d 'How many resources a shared change restarts at a time, after the first; 100% is all at once [env: TSK8S_MAX_RESTARTS] [default: 25%]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l disruption-budgets -d 'Give each resource with several replicas a PodDisruptionBudget [env: TSK8S_DISRUPTION_BUDGETS] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l namespace-rules -d 'YAML that limits the tags, names and ways in or out of each namespace [env: TSK8S_NAMESPACE_RULES]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l unprivileged -d 'Run proxies in userspace, under the restricted Pod Security level [env: TSK8S_UNPRIVILEGED] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l account-per-proxy -d 'Also give privileged proxies rights to their own Secrets alone [env: TSK8S_ACCOUNT_PER_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l retag -d 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l keep-certificates -d 'How long to keep a deleted Ingress\'s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand doctor" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and not __fish_seen_subcommand_from apply plan remove help" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and not __fish_seen_subcommand_from apply plan remove help" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and not __fish_seen_subcommand_from apply plan remove help" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and not __fish_seen_subcommand_from apply plan remove help" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and not __fish_seen_subcommand_from apply plan remove help" -f -a "apply" -d 'Program the rules'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and not __fish_seen_subcommand_from apply plan remove help" -f -a "plan" -d 'Show the difference from what the kernel holds'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and not __fish_seen_subcommand_from apply plan remove help" -f -a "remove" -d 'Take the rules out'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and not __fish_seen_subcommand_from apply plan remove help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l check-every -d 'With --watch, how often to check that the kernel still has them' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l service -l egress-svc -d 'The value of the label tailscale.com/fwegress on the EndpointSlices' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l pod-ip -d 'The Pod\'s address; a dual-stack Pod gives both, separated by a comma' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l pod-uid -d 'The Pod\'s UID, which its endpoints have as their hostname' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l pod-name -d 'The Pod on which to set the condition TailscaleRoutesReady' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -s n -l namespace -d 'The namespace of the Pod and the EndpointSlices' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l backend -d 'Use this backend, and no cluster (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l firewall-mode -d 'The firewall to program [env: TS_DEBUG_FIREWALL_MODE] [default: auto]' -r -f -a "auto\t''
nftables\t''
iptables\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l watch -d 'Keep them current'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -l shared-endpoints -d 'Also use endpoints that have no hostname'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from apply" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l service -l egress-svc -d 'The value of the label tailscale.com/fwegress on the EndpointSlices' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l pod-ip -d 'The Pod\'s address; a dual-stack Pod gives both, separated by a comma' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l pod-uid -d 'The Pod\'s UID, which its endpoints have as their hostname' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l pod-name -d 'The Pod on which to set the condition TailscaleRoutesReady' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -s n -l namespace -d 'The namespace of the Pod and the EndpointSlices' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l backend -d 'Use this backend, and no cluster (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l firewall-mode -d 'The firewall to program [env: TS_DEBUG_FIREWALL_MODE] [default: auto]' -r -f -a "auto\t''
nftables\t''
iptables\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l detailed-exitcode -d 'Exit 2 if there is one'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -l shared-endpoints -d 'Also use endpoints that have no hostname'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from plan" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l service -l egress-svc -d 'The value of the label tailscale.com/fwegress on the EndpointSlices' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l pod-ip -d 'The Pod\'s address; a dual-stack Pod gives both, separated by a comma' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l pod-uid -d 'The Pod\'s UID, which its endpoints have as their hostname' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l pod-name -d 'The Pod on which to set the condition TailscaleRoutesReady' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -s n -l namespace -d 'The namespace of the Pod and the EndpointSlices' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l backend -d 'Use this backend, and no cluster (repeatable)' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l firewall-mode -d 'The firewall to program [env: TS_DEBUG_FIREWALL_MODE] [default: auto]' -r -f -a "auto\t''
nftables\t''
iptables\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -l shared-endpoints -d 'Also use endpoints that have no hostname'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from remove" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from help" -f -a "apply" -d 'Program the rules'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from help" -f -a "plan" -d 'Show the difference from what the kernel holds'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from help" -f -a "remove" -d 'Take the rules out'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand fwegress; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l listen -d 'Where to serve /healthz, /readyz and /metrics; empty for nowhere' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l socket -d 'tailscaled\'s socket' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l proxy-port -d 'The port to serve, on the tailnet and on loopback' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l tls-cert -d 'A PEM certificate chain, for control servers that issue none' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l tls-key -d 'Its PEM private key' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l tls-reload -d 'How often to fetch the certificate, or read its files, again' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l client-id-file -d 'File with an OAuth client\'s ID [env: CLIENT_ID_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l client-secret-file -d 'File with an OAuth client\'s secret [env: CLIENT_SECRET_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l client-id -d 'The client ID for workload identity federation [env: CLIENT_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l identity-token-file -d 'File with the OIDC token to exchange; by default the Pod\'s projected one [env: TSK8S_IDENTITY_TOKEN_FILE]' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l operator-namespace -d 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l logging -d 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l operator-secret -d 'Secret with the state of the operator\'s own node [env: OPERATOR_SECRET] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l login-server -d 'Control server, for both login and API calls, if not Tailscale\'s [env: OPERATOR_LOGIN_SERVER]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l default-load-balancer -d 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l ingress-class-name -d 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l operator-service-account -d 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l operator-hostname -d 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l operator-initial-tags -d 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l apiserver-proxy -d 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l auth-proxy -d 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l proxy-image -d 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l k8s-proxy-image -d 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l proxy-tags -d 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l proxy-priority-class-name -d 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l proxy-firewall-mode -d 'Proxies\' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l proxy-default-class -d 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l cluster-domain -d 'The cluster\'s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l operator-id -d 'Owner ID that marks Tailscale Services as this cluster\'s [env: TSK8S_OPERATOR_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l orphan-grace -d 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l no-prune -d 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l max-removals -d 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l reclaim-tag -d 'A tag that only this cluster gives; a former cluster\'s devices with it give up their names [env: TSK8S_RECLAIM_TAG]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l max-restarts -d 'How many resources a shared change restarts at a time, after the first; 100% is all at once [env: TSK8S_MAX_RESTARTS] [default: 25%]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l disruption-budgets -d 'Give each resource with several replicas a PodDisruptionBudget [env: TSK8S_DISRUPTION_BUDGETS] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l namespace-rules -d 'YAML that limits the tags, names and ways in or out of each namespace [env: TSK8S_NAMESPACE_RULES]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l unprivileged -d 'Run proxies in userspace, under the restricted Pod Security level [env: TSK8S_UNPRIVILEGED] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l account-per-proxy -d 'Also give privileged proxies rights to their own Secrets alone [env: TSK8S_ACCOUNT_PER_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l retag -d 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l keep-certificates -d 'How long to keep a deleted Ingress\'s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand apiserver-proxy" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l mode -d 'How tsk8s is to run' -r -f -a "cronjob\t'`reconcile` on a schedule'
operator\t'`watch` in a Deployment'
ci\t'A read-only identity for `plan`'"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l image -d 'The tsk8s image, built from the Dockerfile' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l schedule -d 'The CronJob\'s schedule' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l service-account -d 'The ServiceAccount to run as [default: operator, or tsk8s-ci]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l client-id -d 'Use workload identity federation with this client, in place of Secret operator-oauth' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l audience -d 'The audience of the projected token' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l kubeconfig -d 'The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the Pod\'s own identity' -r -F
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l context -d 'The kubeconfig context to use' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l request-timeout -d 'How long one request to either API may take' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l operator-namespace -d 'The namespace of the proxies and of ConfigMap tsk8s [env: OPERATOR_NAMESPACE] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l logging -d 'Log level: info, debug or dev. kube-apiserver ProxyGroups follow it [env: OPERATOR_LOGGING] [default: info]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l operator-secret -d 'Secret with the state of the operator\'s own node [env: OPERATOR_SECRET] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l login-server -d 'Control server, for both login and API calls, if not Tailscale\'s [env: OPERATOR_LOGIN_SERVER]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l default-load-balancer -d 'Also serve LoadBalancer Services that name no class [env: OPERATOR_DEFAULT_LOAD_BALANCER] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l ingress-class-name -d 'The class of the Ingresses to serve [env: OPERATOR_INGRESS_CLASS_NAME] [default: tailscale]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l operator-service-account -d 'ServiceAccount whose tokens a Tailnet with an audience uses [env: OPERATOR_SERVICE_ACCOUNT_NAME] [default: operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l operator-hostname -d 'Tailnet name of the API server proxy [env: OPERATOR_HOSTNAME] [default: tailscale-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l operator-initial-tags -d 'Tags with which the API server proxy joins [env: OPERATOR_INITIAL_TAGS] [default: tag:k8s-operator]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l apiserver-proxy -d 'API server proxy mode: true, noauth or false [env: APISERVER_PROXY]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l auth-proxy -d 'The older way to say APISERVER_PROXY=true [env: AUTH_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l proxy-image -d 'Image of the proxies [env: PROXY_IMAGE] [default: tailscale/tailscale:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l k8s-proxy-image -d 'Image of kube-apiserver ProxyGroups [env: K8S_PROXY_IMAGE] [default: tailscale/k8s-proxy:v1.102.3]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l proxy-tags -d 'Tags for resources that name none, separated by commas [env: PROXY_TAGS] [default: tag:k8s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l proxy-priority-class-name -d 'PriorityClass of standalone proxies [env: PROXY_PRIORITY_CLASS_NAME]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l proxy-firewall-mode -d 'Proxies\' firewall: auto, nftables, iptables, or none to leave it unsaid [env: PROXY_FIREWALL_MODE] [default: auto]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l proxy-default-class -d 'ProxyClass for Services, Ingresses and ProxyGroups that name none [env: PROXY_DEFAULT_CLASS]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l cluster-domain -d 'The cluster\'s DNS domain; unset, the one that a run in the cluster found [env: TSK8S_CLUSTER_DOMAIN]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l operator-id -d 'Owner ID that marks Tailscale Services as this cluster\'s [env: TSK8S_OPERATOR_ID]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l orphan-grace -d 'How old the children of a missing parent must be before they go [env: TSK8S_ORPHAN_GRACE] [default: 10m]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l no-prune -d 'Never remove the children of a missing parent [env: TSK8S_NO_PRUNE] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l max-removals -d 'Most orphans and disowned resources that one run may tear down [env: TSK8S_MAX_REMOVALS] [default: 10]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l reclaim-tag -d 'A tag that only this cluster gives; a former cluster\'s devices with it give up their names [env: TSK8S_RECLAIM_TAG]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l max-restarts -d 'How many resources a shared change restarts at a time, after the first; 100% is all at once [env: TSK8S_MAX_RESTARTS] [default: 25%]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l disruption-budgets -d 'Give each resource with several replicas a PodDisruptionBudget [env: TSK8S_DISRUPTION_BUDGETS] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l namespace-rules -d 'YAML that limits the tags, names and ways in or out of each namespace [env: TSK8S_NAMESPACE_RULES]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l unprivileged -d 'Run proxies in userspace, under the restricted Pod Security level [env: TSK8S_UNPRIVILEGED] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l account-per-proxy -d 'Also give privileged proxies rights to their own Secrets alone [env: TSK8S_ACCOUNT_PER_PROXY] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l retag -d 'Also undo differences in tags that tsk8s did not cause [env: TSK8S_RETAG] [default: false]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l keep-certificates -d 'How long to keep a deleted Ingress\'s certificate for reuse [env: TSK8S_KEEP_CERTIFICATES] [default: 0s]' -r
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l allow-impersonation -d 'Add ServiceAccount kube-apiserver-auth-proxy, which kube-apiserver ProxyGroups in auth mode need'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l with-secrets -d 'Let the ci identity read Secrets, and with them node keys and the write credential'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l no-crds -d 'Leave the CRDs out'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -l from-operator -d 'Copy the settings, credentials volume and ServiceAccount of the official operator\'s Deployment'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand manifests" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand crds" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand crds" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand crds" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand crds" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand completions" -l color -d 'When to use colour; `auto` honours NO_COLOR' -r -f -a "auto\t''
always\t''
never\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand completions" -l log-format -d 'The form of the logs on stderr' -r -f -a "text\t''
json\t''"
complete -c tsk8s -n "__fish_tsk8s_using_subcommand completions" -s h -l help -d 'Print help'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand completions" -s V -l version -d 'Print version'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "plan" -d 'Print what would open, to whom, and what would be disrupted; needs read access only'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "access" -d 'List every way into and out of the cluster, and who can use it'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "reconcile" -d 'Print the plan, apply it and exit'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "watch" -d 'Keep reconciling, as an operator'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "cleanup" -d 'Finish deletions and remove leftovers; --all uninstalls'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "status" -d 'Show each resource, its tailnet name and whether it works'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "describe" -d 'Show one resource: its exposures, devices, children and Events, and what to do next'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "doctor" -d 'Check whether the set-up can work'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "fwegress" -d 'Spread the traffic sent to a Pod over egress proxies'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "apiserver-proxy" -d 'Serve the Kubernetes API to the tailnet, beside a tailscaled'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "manifests" -d 'Print everything needed to install tsk8s'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "crds" -d 'Print the CustomResourceDefinitions'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "completions" -d 'Print a shell\'s completion script'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and not __fish_seen_subcommand_from plan access reconcile watch cleanup status describe doctor fwegress apiserver-proxy manifests crds completions help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and __fish_seen_subcommand_from fwegress" -f -a "apply" -d 'Program the rules'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and __fish_seen_subcommand_from fwegress" -f -a "plan" -d 'Show the difference from what the kernel holds'
complete -c tsk8s -n "__fish_tsk8s_using_subcommand help; and __fish_seen_subcommand_from fwegress" -f -a "remove" -d 'Take the rules out'
