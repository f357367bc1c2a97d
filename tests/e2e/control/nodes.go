package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"time"

	"golang.org/x/net/http2"
	"tailscale.com/control/controlhttp/controlhttpserver"
	"tailscale.com/tailcfg"
	"tailscale.com/tstest/integration/testcontrol"
	"tailscale.com/types/key"
	"tailscale.com/util/zstdframe"
)

// A nodeServer speaks to tailscaled. It ends the Noise connection itself, since testcontrol has no hook that shows an
// auth key, and then hands each request on.
type nodeServer struct {
	inner    *testcontrol.Server
	tailnet  *tailnet
	noiseKey key.MachinePrivate
}

// A machineContext gives testcontrol the caller's machine key, which it looks up under a type that it does not export.
type machineContext struct {
	context.Context
	machine key.MachinePublic
}

func (c machineContext) Value(name any) any {
	if fmt.Sprintf("%T", name) == "testcontrol.peerMachinePublicContextKey" {
		return c.machine
	}
	return c.Context.Value(name)
}

func (s *nodeServer) serveKey(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, tailcfg.OverTLSPublicKeyResponse{PublicKey: s.noiseKey.Public()})
}

func (s *nodeServer) serveNoise(w http.ResponseWriter, r *http.Request) {
	connection, err := controlhttpserver.AcceptHTTP(r.Context(), w, r, s.noiseKey, nil)
	if err != nil {
		log.Printf("a Noise handshake failed: %v", err)
		return
	}
	defer connection.Close()
	// Only these are routed, since testcontrol panics on a path that it does not know.
	mux := http.NewServeMux()
	mux.HandleFunc("POST /machine/register", s.register)
	mux.HandleFunc("POST /machine/map", s.streamMaps)
	mux.HandleFunc("POST /machine/set-dns", s.setChallenge)
	mux.Handle("POST /machine/update-health", s.inner)
	mux.Handle("POST /c2n/", s.inner)
	// A Pod that is deleted may not close its connection, so pings are what show that it has gone.
	server := http2.Server{ReadIdleTimeout: 5 * time.Second, PingTimeout: 5 * time.Second}
	server.ServeConn(connection, &http2.ServeConnOpts{Context: machineContext{r.Context(), connection.Peer()}, Handler: mux})
}

// decode reads a request's JSON body. If it cannot, it replies with an error and returns false.
func decode(w http.ResponseWriter, r *http.Request, body any) bool {
	err := json.NewDecoder(r.Body).Decode(body)
	if err != nil {
		refuse(w, http.StatusBadRequest, "invalid JSON in request body")
	}
	return err == nil
}

func withBody(r *http.Request, body any) *http.Request {
	text, _ := json.Marshal(body)
	copied := r.Clone(r.Context())
	copied.Body = io.NopCloser(bytes.NewReader(text))
	return copied
}

func (s *nodeServer) register(w http.ResponseWriter, r *http.Request) {
	var request tailcfg.RegisterRequest
	if !decode(w, r, &request) {
		return
	}
	if request.Followup != "" {
		// The node waits for a person to log in, and nobody will.
		<-r.Context().Done()
		return
	}
	var response tailcfg.RegisterResponse
	s.tailnet.edit(func() { response = s.admit(r, &request) })
	reply(w, http.StatusOK, response)
}

// admit lets in a node that is known or that has a usable auth key.
func (s *nodeServer) admit(r *http.Request, request *tailcfg.RegisterRequest) tailcfg.RegisterResponse {
	t := s.tailnet
	var used *authKey
	if t.deviceWithKey(request.NodeKey) == nil {
		if s.inner.Node(request.NodeKey) != nil {
			// Its device was deleted. The node makes a new node key, and registers again.
			return tailcfg.RegisterResponse{NodeKeyExpired: true}
		}
		if request.Auth == nil || request.Auth.AuthKey == "" {
			return tailcfg.RegisterResponse{AuthURL: s.inner.BaseURL() + "/login"}
		}
		used = first(t.keys, func(k *authKey) bool { return k.text == request.Auth.AuthKey && k.isUsable() })
		if used == nil {
			return tailcfg.RegisterResponse{Error: "invalid key: API key not valid"}
		}
		// With this, testcontrol would give the new device the ID of the deleted one.
		request.OldNodeKey = key.NodePublic{}
	}

	recorder := httptest.NewRecorder()
	s.inner.ServeHTTP(recorder, withBody(r, request))
	var response tailcfg.RegisterResponse
	if err := json.NewDecoder(recorder.Body).Decode(&response); err != nil {
		return tailcfg.RegisterResponse{Error: err.Error()}
	}
	if used != nil {
		used.spent = time.Now()
		node, hostname := s.inner.Node(request.NodeKey), request.Hostinfo.Hostname
		t.devices = append(t.devices, &device{
			id: node.StableID, nodeKey: node.Key, addresses: node.Addresses, label: t.freeLabel(hostname),
			hostname: hostname, tags: used.tags, user: used.user, created: time.Now(), lastSeen: time.Now(),
		})
		log.Printf("%s joined as %s with the key %s", hostname, node.StableID, used.id)
	}
	return response
}

func (s *nodeServer) streamMaps(w http.ResponseWriter, r *http.Request) {
	var request tailcfg.MapRequest
	if !decode(w, r, &request) {
		return
	}
	s.noteHostinfo(request.NodeKey, request.Hostinfo)
	if request.Stream {
		s.countStream(request.NodeKey, +1)
		defer s.countStream(request.NodeKey, -1)
	} else {
		s.noteEndpoints(request.NodeKey, request.Endpoints)
	}
	editor := &mapEditor{ResponseWriter: w, tailnet: s.tailnet, compresses: request.Compress != ""}
	request.Compress = ""
	s.inner.ServeHTTP(editor, withBody(r, request))
}

func (s *nodeServer) countStream(nodeKey key.NodePublic, change int) {
	s.tailnet.edit(func() {
		if d := s.tailnet.deviceWithKey(nodeKey); d != nil {
			d.streams += change
			d.lastSeen = time.Now()
		}
	})
}

func (s *nodeServer) noteEndpoints(nodeKey key.NodePublic, endpoints []netip.AddrPort) {
	s.tailnet.view(func() {
		if d := s.tailnet.deviceWithKey(nodeKey); d != nil && len(endpoints) > 0 {
			d.endpoints = endpoints
		}
	})
}

func (s *nodeServer) noteHostinfo(nodeKey key.NodePublic, info *tailcfg.Hostinfo) {
	s.tailnet.view(func() {
		d := s.tailnet.deviceWithKey(nodeKey)
		if d == nil || info == nil {
			return
		}
		d.advertisedRoutes = info.RoutableIPs
		if d.hostname != info.Hostname {
			d.hostname, d.label = info.Hostname, s.tailnet.freeLabel(info.Hostname)
		}
		if d.servicesHash != info.ServicesHash {
			d.servicesHash = info.ServicesHash
			go s.askForServices(d, info.ServicesHash)
		}
	})
}

// askForServices learns which Tailscale Services a node advertises. It gives up once the node has another hash.
func (s *nodeServer) askForServices(d *device, hash string) {
	client := http.Client{Transport: s.inner.NodeRoundTripper(d.nodeKey), Timeout: time.Second}
	for isCurrent := true; isCurrent; time.Sleep(100 * time.Millisecond) {
		var listed tailcfg.C2NVIPServicesResponse
		response, err := client.Get("http://node/vip-services")
		if err == nil {
			err = json.NewDecoder(response.Body).Decode(&listed)
		}
		s.tailnet.view(func() { isCurrent = d.servicesHash == hash && s.tailnet.deviceWithKey(d.nodeKey) != nil })
		if err == nil && isCurrent {
			var active []string
			for _, listing := range listed.VIPServices {
				if listing.Active {
					active = append(active, listing.Name.String())
				}
			}
			s.tailnet.edit(func() { d.advertisedServices = active })
			return
		}
	}
}

// A mapEditor passes on the network maps that testcontrol writes, each edited. A map is framed by its length.
type mapEditor struct {
	http.ResponseWriter
	tailnet    *tailnet
	compresses bool
	pending    bytes.Buffer
}

func (e *mapEditor) Write(data []byte) (int, error) {
	return e.pending.Write(data)
}

// Flush is called after each whole map.
func (e *mapEditor) Flush() {
	defer e.pending.Reset()
	var netmap tailcfg.MapResponse
	if err := json.Unmarshal(e.pending.Bytes()[4:], &netmap); err != nil {
		log.Panicf("testcontrol wrote something other than a map: %v", err)
	}
	var frame []byte
	e.tailnet.view(func() {
		if netmap.Node != nil {
			e.tailnet.editMap(&netmap)
		}
		frame, _ = json.Marshal(netmap)
	})
	if e.compresses {
		frame = zstdframe.AppendEncode(nil, frame, zstdframe.FastestCompression)
	}
	// A write fails only if the node has gone, which also ends testcontrol's request.
	_, _ = e.ResponseWriter.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(frame))), frame...))
	e.ResponseWriter.(http.Flusher).Flush()
}
