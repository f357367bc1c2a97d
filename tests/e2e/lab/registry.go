package lab

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"
)

const (
	registryAddress = "127.0.0.1:5000"
	manifestType    = "application/vnd.oci.image.manifest.v1+json"
)

// A layer is an uncompressed archive of files. The first error in filling it is kept in err.
type layer struct {
	content bytes.Buffer
	archive *tar.Writer
	paths   map[string]bool
	err     error
}

func newLayer() *layer {
	l := &layer{paths: map[string]bool{}}
	l.archive = tar.NewWriter(&l.content)
	return l
}

func (l *layer) add(header tar.Header, content []byte) {
	if l.err != nil || l.paths[header.Name] {
		return
	}
	l.paths[header.Name] = true
	header.Name, header.Size = strings.TrimPrefix(header.Name, "/"), int64(len(content))
	if l.err = l.archive.WriteHeader(&header); l.err == nil {
		_, l.err = l.archive.Write(content)
	}
}

func (l *layer) folder(path string, mode int64) *layer {
	l.add(tar.Header{Typeflag: tar.TypeDir, Name: path, Mode: mode}, nil)
	return l
}

func (l *layer) link(path, target string) *layer {
	l.add(tar.Header{Typeflag: tar.TypeSymlink, Name: path, Linkname: target}, nil)
	return l
}

func (l *layer) file(path, source string) *layer {
	content, err := os.ReadFile(source)
	if err != nil {
		l.err = err
	}
	l.add(tar.Header{Typeflag: tar.TypeReg, Name: path, Mode: 0o755}, content)
	return l
}

var absolutePath = regexp.MustCompile(`\s(/\S+) \(0x`)

// program adds one of this machine's programs, with the shared libraries that it needs.
func (l *layer) program(path, name string) *layer {
	source, err := exec.LookPath(name)
	if err != nil {
		l.err = err
		return l
	}
	// ldd fails for a static program, which needs none.
	libraries, _ := exec.Command("ldd", source).Output()
	for _, library := range absolutePath.FindAllStringSubmatch(string(libraries), -1) {
		l.file(library[1], library[1])
	}
	return l.file(path, source)
}

// files adds this machine's files that match a pattern, at the same paths.
func (l *layer) files(pattern string) *layer {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		l.file(path, path)
	}
	return l
}

type imageConfig struct {
	User                 string
	Env, Entrypoint, Cmd []string
}

type descriptor struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int    `json:"size"`
}

// A registry serves images from memory. Proxies always pull theirs, so loading them into containerd would not do.
type registry struct {
	blobs map[string][]byte
	// manifests holds the digest of each `repository:tag`.
	manifests map[string]string
	err       error
}

func (r *registry) store(mediaType string, content []byte) descriptor {
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(content))
	r.blobs[digest] = content
	return descriptor{mediaType, digest, len(content)}
}

func (r *registry) storeJSON(mediaType string, value map[string]any) descriptor {
	content, _ := json.Marshal(value)
	return r.store(mediaType, content)
}

func (r *registry) storeLayer(l *layer) descriptor {
	if l.err != nil {
		r.err = l.err
	} else if err := l.archive.Close(); err != nil {
		r.err = err
	}
	return r.store("application/vnd.oci.image.layer.v1.tar", l.content.Bytes())
}

func (r *registry) storeImage(name string, config imageConfig, layers ...descriptor) {
	var digests []string
	for _, layer := range layers {
		digests = append(digests, layer.Digest)
	}
	configBlob := r.storeJSON("application/vnd.oci.image.config.v1+json", map[string]any{
		"os": "linux", "architecture": runtime.GOARCH, "config": config,
		"rootfs": map[string]any{"type": "layers", "diff_ids": digests},
	})
	manifest := map[string]any{"schemaVersion": 2, "mediaType": manifestType, "config": configBlob, "layers": layers}
	r.manifests[name] = r.storeJSON(manifestType, manifest).Digest
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	digest := filepath.Base(request.URL.Path)
	if repository, reference, isManifest := strings.Cut(request.URL.Path, "/manifests/"); isManifest {
		w.Header().Set("Content-Type", manifestType)
		repository = strings.TrimPrefix(strings.TrimPrefix(repository, "/v2/"), "library/")
		if tagged, isTag := r.manifests[repository+":"+reference]; isTag {
			digest = tagged
		}
	}
	content, exists := r.blobs[digest]
	if !exists {
		http.NotFound(w, request)
		return
	}
	w.Header().Set("Docker-Content-Digest", digest)
	http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(content))
}

func (r *registry) serve() error {
	if r.err != nil {
		return fmt.Errorf("cannot build an image: %w", r.err)
	}
	listener, err := net.Listen("tcp", registryAddress)
	if err != nil {
		return err
	}
	go func() { log.Fatal(http.Serve(listener, r)) }()
	return nil
}
