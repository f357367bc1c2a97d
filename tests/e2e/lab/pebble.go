package lab

import (
	"errors"
	"log"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	acmeHost      = "acme.lab.test"
	acmeDirectory = "https://" + acmeHost + ":14001/dir"
	challengeDNS  = "127.0.0.1:8053"
)

const pebbleConfig = `{"pebble": {
	"listenAddress": ":14000", "managementListenAddress": ":15000", "certificate": "server.pem", "privateKey": "server.key",
	"profiles": {"default": {"description": "90 days", "validityPeriod": 7776000}}}}`

// startPebble starts the ACME server, and adds the root that it has just made to those that the lab trusts.
func (l *Lab) startPebble() error {
	pebble := exec.Command("pebble", "-config", "pebble.json", "-dnsserver", challengeDNS)
	pebble.Dir = Folder
	pebble.Env = append(os.Environ(), "PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", "PEBBLE_AUTHZREUSE=0")
	err := errors.Join(writeFiles(map[string]string{Path("pebble.json"): pebbleConfig}), l.Background("pebble", pebble))
	if err != nil {
		return err
	}
	go serveAsLetsEncrypt()
	return Await("Pebble", time.Minute, func() error {
		root, err := bodyOf(labClient().Get("https://" + acmeHost + ":15000/roots/0"))
		if err != nil {
			return err
		}
		known, err := os.ReadFile(Roots)
		return errors.Join(err, os.WriteFile(Roots, append(known, root...), 0o644))
	})
}

// serveAsLetsEncrypt passes requests on to Pebble. Unlike Let's Encrypt, Pebble does not say where a finalised order can
// be polled, and tailscaled needs that.
func serveAsLetsEncrypt() {
	proxy := &httputil.ReverseProxy{
		Transport: labClient().Transport,
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "https", acmeHost+":14000" },
		ModifyResponse: func(response *http.Response) error {
			if order, isFinal := strings.CutPrefix(response.Request.URL.Path, "/finalize-order/"); isFinal {
				response.Header.Set("Location", "https://"+response.Request.Host+"/my-order/"+order)
			}
			return nil
		},
	}
	log.Fatal(http.ListenAndServeTLS(":14001", Path("server.pem"), Path("server.key"), proxy))
}
