package bridge

import (
	"context"
	"errors"
	"net/http"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

var (
	errNoKubeconfig = errors.New("the provider has no access to the cluster: pass --kubeconfig to the plugin")
	errTermOver     = errors.New("the host no longer leads, so this client is closed")
)

// readKubeconfig reads only that file: clientcmd's helpers fall back on the Pod's own account.
func readKubeconfig(path string) (*rest.Config, error) {
	file, err := clientcmd.LoadFromFile(path)
	if err != nil {
		return nil, err
	}
	if file.CurrentContext == "" {
		return nil, errors.New("it has no current-context")
	}
	if err := clientcmd.ResolveLocalPaths(file); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	// Upstream's --kube-api-qps and --kube-api-burst.
	config.QPS, config.Burst = 20, 30
	// Finds a bad certificate now, and not when the host first leads.
	_, err = kubernetes.NewForConfig(config)
	return config, err
}

// clientBuilder makes clients that work for one term.
type clientBuilder struct {
	cluster *rest.Config // Nil without a kubeconfig.
	term    context.Context
}

func (b clientBuilder) Config(name string) (*rest.Config, error) {
	if b.cluster == nil {
		return nil, errNoKubeconfig
	}
	return b.ConfigOrDie(name), nil
}

func (b clientBuilder) Client(name string) (kubernetes.Interface, error) {
	config, err := b.Config(name)
	if err != nil {
		return nil, err
	}
	return kubernetes.NewForConfig(config)
}

// ConfigOrDie does not die without a kubeconfig: many providers ask for a client only to record
// Events. Each request then fails, with the reason, and opens no connection.
func (b clientBuilder) ConfigOrDie(name string) *rest.Config {
	if b.cluster == nil {
		refuse := func(*http.Request) (*http.Response, error) { return nil, errNoKubeconfig }
		return &rest.Config{Host: "no-kubeconfig.invalid", Transport: roundTripper(refuse)}
	}
	config := rest.AddUserAgent(rest.CopyConfig(b.cluster), name)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if b.term.Err() != nil {
				return nil, errTermOver
			}
			return next.RoundTrip(request)
		})
	})
	return config
}

func (b clientBuilder) ClientOrDie(name string) kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(b.ConfigOrDie(name))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
