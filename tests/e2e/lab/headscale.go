package lab

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

const headscaleDomain = "mesh.example.org"

const headscaleConfig = `
server_url: ` + ControlURL + `
listen_addr: :443
metrics_listen_addr: ""
unix_socket: ` + Folder + `/headscale.sock
tls_cert_path: server.pem
tls_key_path: server.key
noise: {private_key_path: noise.key}
database: {type: sqlite, sqlite: {path: headscale.db}}
policy: {mode: database}
prefixes: {v4: 100.64.0.0/10, v6: "fd7a:115c:a1e0::/48", allocation: sequential}
dns: {magic_dns: true, override_local_dns: false, base_domain: ` + headscaleDomain + `}
disable_check_updates: true
derp:
  urls: []
  auto_update_enabled: false
  server:
    enabled: true
    region_id: 1
    region_code: lab
    region_name: lab
    private_key_path: derp.key
    stun_listen_addr: :3478
    ipv4: ` + NodeAddress

// headscalePolicy has a place for further grants.
const headscalePolicy = `{
	"tagOwners": {"tag:k8s-operator": [], "tag:k8s": ["tag:k8s-operator"], "tag:web": ["tag:k8s-operator"]},
	"grants": [
		{"src": ["*"], "dst": ["*"], "ip": ["*"]},
		{"src": ["*"], "dst": ["tag:k8s"], "app": {"tailscale.com/cap/relay": []}},
		%s
	]
}`

func (l *Lab) headscale(arguments string) *exec.Cmd {
	command := exec.Command(l.Headscale, append([]string{"--config", Path("headscale.yaml")}, strings.Fields(arguments)...)...)
	command.Dir = Folder
	return command
}

// askHeadscale runs one of Headscale's commands, and reads what it prints into result.
func (l *Lab) askHeadscale(arguments string, result any) error {
	printed, err := Run(l.headscale(arguments + " --output json"))
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(printed), result)
}

// headscaleUserKey makes a user, and an auth key for them.
func (l *Lab) headscaleUserKey(login string) (string, error) {
	name, _, _ := strings.Cut(login, "@")
	var user struct{ ID json.Number }
	if err := l.askHeadscale("users create "+name+" --email "+login, &user); err != nil {
		return "", err
	}
	var made struct{ Key string }
	err := l.askHeadscale("preauthkeys create --user "+user.ID.String(), &made)
	return made.Key, err
}

func (l *Lab) setHeadscaleGrants(grants []any) error {
	var listed string
	for _, grant := range grants {
		text, err := json.Marshal(grant)
		if err != nil {
			return err
		}
		listed += string(text) + ","
	}
	if err := writeFiles(map[string]string{Path("policy.json"): fmt.Sprintf(headscalePolicy, listed)}); err != nil {
		return err
	}
	_, err := Run(l.headscale("policy set --file policy.json"))
	return err
}

func (l *Lab) startHeadscale() error {
	if err := writeFiles(map[string]string{Path("headscale.yaml"): headscaleConfig}); err != nil {
		return err
	}
	if err := l.Background("headscale", l.headscale("serve")); err != nil {
		return err
	}
	var client struct{ ID, Key string }
	err := Await("Headscale", time.Minute, func() error {
		if err := l.setHeadscaleGrants(nil); err != nil {
			return err
		}
		const scopes = "--scope auth_keys --scope devices:core --scope devices:routes"
		return l.askHeadscale("oauth-clients create --tag tag:k8s-operator "+scopes, &client)
	})
	l.Tailnet = &Tailnet{Domain: headscaleDomain, ClientID: client.ID, ClientSecret: client.Key, userKey: l.headscaleUserKey}
	return err
}
