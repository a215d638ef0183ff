// Command floor makes only the two writes that each waiting Node needs. It reads nothing, guards
// nothing and asks no cloud, so its time is the API server's.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"
)

const (
	workers     = 16
	statusPatch = `{"status":{"addresses":[{"type":"InternalIP","address":%q}]}}`
	specPatch   = `{"spec":{"providerID":%q,"taints":null},"metadata":{"labels":{` +
		`"node.kubernetes.io/instance-type":"small","beta.kubernetes.io/instance-type":"small",` +
		`"topology.kubernetes.io/region":"lab","failure-domain.beta.kubernetes.io/region":"lab",` +
		`"topology.kubernetes.io/zone":"lab-a","failure-domain.beta.kubernetes.io/zone":"lab-a"}}}`
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func patch(client *http.Client, url, body string) {
	request := must(http.NewRequest(http.MethodPatch, url, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+os.Getenv("TOKEN"))
	request.Header.Set("Content-Type", "application/strategic-merge-patch+json")
	request.Header.Set("Accept", "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1")
	reply := must(client.Do(request))
	defer reply.Body.Close()
	if text := must(io.ReadAll(reply.Body)); reply.StatusCode != http.StatusOK {
		log.Fatalf("%s: %s: %q", url, reply.Status, text)
	}
}

func main() {
	server := flag.String("server", "", "the API server's URL")
	authority := flag.String("ca", "", "its authority's certificate")
	nodes := flag.String("nodes", "", "a JSON file with each Node's address, by name")
	flag.Parse()

	var addresses map[string]string
	if err := json.Unmarshal(must(os.ReadFile(*nodes)), &addresses); err != nil {
		log.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(*authority)))
	client := &http.Client{Transport: &http.Transport{
		TLSClientConfig:     &tls.Config{RootCAs: roots},
		MaxIdleConnsPerHost: workers,
	}}

	names := make(chan string)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for name := range names {
				url := *server + "/api/v1/nodes/" + name
				patch(client, url+"/status", fmt.Sprintf(statusPatch, addresses[name]))
				patch(client, url, fmt.Sprintf(specPatch, "local://i-"+name))
			}
		})
	}
	for name := range addresses {
		names <- name
	}
	close(names)
	running.Wait()
}
