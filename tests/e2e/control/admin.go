package main

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"
)

type object = map[string]any

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.Printf("a reply was not sent: %v", err)
	}
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, object{"message": message})
}

// mayGrant replies with an error and returns false for the one tag that the OAuth client does not own.
func mayGrant(w http.ResponseWriter, tags []string) bool {
	if slices.Contains(tags, "tag:forbidden") {
		refuse(w, http.StatusBadRequest, "requested tags [tag:forbidden] are invalid or not permitted")
		return false
	}
	return true
}

// adminAPI serves the part of Tailscale's API that tsk8s, the official operator and the tests use.
func adminAPI(t *tailnet, clientSecret string) http.Handler {
	token := "tskey-api-" + rand.Text()
	mux := http.NewServeMux()
	mux.HandleFunc("POST /oauth/token", func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		if cmp.Or(password, r.FormValue("client_secret")) != clientSecret {
			refuse(w, http.StatusUnauthorized, "API token invalid")
			return
		}
		const scopes = "auth_keys devices:core services"
		reply(w, http.StatusOK, object{"access_token": token, "token_type": "Bearer", "expires_in": 3600, "scope": scopes})
	})
	for pattern, handler := range map[string]http.HandlerFunc{
		"POST /tailnet/-/acl":                    t.setPolicy,
		"POST /tailnet/-/keys":                   t.createKey,
		"GET /tailnet/-/keys":                    t.listKeys,
		"/tailnet/-/keys/{id}":                   t.serveKey,
		"GET /tailnet/-/devices":                 t.listDevices,
		"/device/{id}":                           t.serveDevice,
		"POST /device/{id}/{field}":              t.editDevice,
		"GET /tailnet/-/vip-services":            t.listServices,
		"PUT /tailnet/-/vip-services/{name}":     t.putService,
		"/tailnet/-/vip-services/{name}":         t.serveService,
		"GET /tailnet/-/services/{name}/devices": t.listHosts,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Header.Get("Authorization") != "Bearer "+token:
				refuse(w, http.StatusUnauthorized, "API token invalid")
			case r.Method == http.MethodGet:
				t.view(func() { handler(w, r) })
			default:
				log.Printf("%s %s", r.Method, r.URL.Path)
				t.edit(func() { handler(w, r) })
			}
		})
	}
	return mux
}

func (t *tailnet) createKey(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Capabilities struct {
			Devices struct{ Create struct{ Tags []string } }
		}
		ExpirySeconds int
		Description   string
		// User is not in the real API, where a key belongs to whoever makes it.
		User string
	}
	if !decode(w, r, &request) {
		return
	}
	tags := request.Capabilities.Devices.Create.Tags
	if !mayGrant(w, tags) {
		return
	}
	if len(tags) == 0 && request.User == "" {
		refuse(w, http.StatusBadRequest, "tailnet-owned auth key must have tags set")
		return
	}
	id, lifetime := fmt.Sprintf("k%dCNTRL", len(t.keys)), cmp.Or(request.ExpirySeconds, 90*24*3600)
	made := &authKey{
		id: id, text: "tskey-auth-" + id + "-" + rand.Text(), description: request.Description, tags: tags,
		user: request.User, expires: time.Now().Add(time.Duration(lifetime) * time.Second),
	}
	t.keys = append(t.keys, made)
	reply(w, http.StatusOK, object{"id": made.id, "key": made.text, "expires": made.expires})
}

func (k *authKey) shown() object {
	shown := object{"id": k.id, "description": k.description, "expires": k.expires, "invalid": !k.isUsable()}
	if !k.spent.IsZero() {
		shown["revoked"] = k.spent
	}
	return shown
}

func (t *tailnet) listKeys(w http.ResponseWriter, _ *http.Request) {
	keys := []object{}
	for _, k := range t.keys {
		if k.isUsable() {
			keys = append(keys, k.shown())
		}
	}
	reply(w, http.StatusOK, object{"keys": keys})
}

func (t *tailnet) serveKey(w http.ResponseWriter, r *http.Request) {
	found := first(t.keys, func(k *authKey) bool { return k.id == r.PathValue("id") })
	switch {
	case found == nil:
		refuse(w, http.StatusNotFound, "not found")
	case r.Method == http.MethodDelete:
		found.spent = cmp.Or(found.spent, time.Now())
		reply(w, http.StatusOK, nil)
	default:
		reply(w, http.StatusOK, found.shown())
	}
}

func (t *tailnet) shown(d *device) object {
	var addresses []netip.Addr
	for _, prefix := range d.addresses {
		addresses = append(addresses, prefix.Addr())
	}
	lastSeen := d.lastSeen
	if d.isOnline() {
		lastSeen = time.Now()
	}
	return object{
		"id": d.id, "nodeId": d.id, "name": t.fullName(d.label), "hostname": d.hostname, "user": d.user, "tags": d.tags,
		"addresses": addresses, "created": d.created, "lastSeen": lastSeen, "connectedToControl": d.seemsOnline(),
		"authorized": true, "keyExpiryDisabled": true, "clientConnectivity": object{"endpoints": d.endpoints},
		"advertisedRoutes": d.advertisedRoutes, "enabledRoutes": d.enabledRoutes(),
	}
}

func (t *tailnet) listDevices(w http.ResponseWriter, _ *http.Request) {
	devices := []object{}
	for _, d := range t.devices {
		devices = append(devices, t.shown(d))
	}
	reply(w, http.StatusOK, object{"devices": devices})
}

const noSuchDevice = "no manageable device matching this ID found"

func (t *tailnet) serveDevice(w http.ResponseWriter, r *http.Request) {
	found := t.deviceWithID(r.PathValue("id"))
	switch {
	case found == nil:
		refuse(w, http.StatusNotFound, noSuchDevice)
	case r.Method == http.MethodDelete:
		t.devices = slices.DeleteFunc(t.devices, func(d *device) bool { return d == found })
		reply(w, http.StatusOK, nil)
	default:
		reply(w, http.StatusOK, t.shown(found))
	}
}

func (t *tailnet) editDevice(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Name   string
		Tags   []string
		Routes []netip.Prefix
	}
	if !decode(w, r, &request) {
		return
	}
	found := t.deviceWithID(r.PathValue("id"))
	switch field := r.PathValue("field"); {
	case found == nil:
		refuse(w, http.StatusNotFound, noSuchDevice)
		return
	case field == "tags":
		found.tags = request.Tags
	case field == "routes":
		found.approvedRoutes = request.Routes
	case field == "name" && !t.isTaken(request.Name):
		found.label = request.Name
	case field == "name":
		refuse(w, http.StatusConflict, "name is in use")
		return
	default:
		http.NotFound(w, r)
		return
	}
	reply(w, http.StatusOK, nil)
}

func (t *tailnet) listServices(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, object{"vipServices": slices.Collect(maps.Values(t.services))})
}

func (t *tailnet) putService(w http.ResponseWriter, r *http.Request) {
	var wanted service
	if !decode(w, r, &wanted) || !mayGrant(w, wanted.Tags) {
		return
	}
	name := r.PathValue("name")
	switch held := t.services[name]; {
	case held != nil && !slices.Equal(held.Addrs, wanted.Addrs):
		refuse(w, http.StatusBadRequest, "when updating a service, addrs must contain 2 elements")
		return
	case held == nil && t.isTaken(strings.TrimPrefix(name, "svc:")):
		refuse(w, http.StatusConflict, "name is in use but is not a service")
		return
	case held == nil:
		wanted.Addrs = t.nextServiceAddresses()
	}
	t.services[name] = &wanted
	reply(w, http.StatusOK, wanted)
}

func (t *tailnet) serveService(w http.ResponseWriter, r *http.Request) {
	found := t.services[r.PathValue("name")]
	switch {
	case found == nil:
		refuse(w, http.StatusNotFound, "not found")
	case r.Method == http.MethodDelete:
		delete(t.services, found.Name)
		reply(w, http.StatusOK, nil)
	default:
		reply(w, http.StatusOK, found)
	}
}

// listHosts shows every host as approved, as if the policy had autoApprovers for all Tailscale Services.
func (t *tailnet) listHosts(w http.ResponseWriter, r *http.Request) {
	hosts := []object{}
	for _, d := range t.devices {
		if slices.Contains(d.advertisedServices, r.PathValue("name")) {
			hosts = append(hosts, object{"stableNodeID": d.id, "approvalLevel": "approved:auto"})
		}
	}
	reply(w, http.StatusOK, object{"hosts": hosts})
}
