// App is what the end-to-end tests run in Pods. It tells each caller what it saw, and makes requests for the tests from
// inside the cluster. With the argument "pause" it only waits, as a Pod's sandbox must.
package main

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func echo(w http.ResponseWriter, r *http.Request) {
	if wait, err := time.ParseDuration(r.URL.Query().Get("wait")); err == nil {
		time.Sleep(wait)
	}
	seen := map[string]any{"Name": os.Getenv("NAME"), "Path": r.URL.Path, "Caller": r.RemoteAddr, "Header": r.Header}
	if err := json.NewEncoder(w).Encode(seen); err != nil {
		log.Print(err)
	}
}

// fetch opens a new connection each time, so that every request meets the routes as they are now.
func fetch(w http.ResponseWriter, r *http.Request) {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(r.FormValue("url"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	w.WriteHeader(response.StatusCode)
	if _, err := io.Copy(w, response.Body); err != nil {
		log.Print(err)
	}
}

func main() {
	if len(os.Args) < 2 || os.Args[1] != "pause" {
		http.HandleFunc("/", echo)
		http.HandleFunc("/fetch", fetch)
		go func() { log.Fatal(http.ListenAndServe(":8080", nil)) }()
	}
	// The first process of a container gets no signal that it has not asked for.
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT)
	<-stop
}
