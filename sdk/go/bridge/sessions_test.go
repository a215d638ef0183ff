package bridge

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	cloudprovider "k8s.io/cloud-provider"

	"hawser/sdk/go/hawser"
	"hawser/sdk/go/pb"
)

type initialised struct {
	clients cloudprovider.ControllerClientBuilder
	stop    <-chan struct{}
}

// reporting makes a new provider each time, which tells of its Initialize.
func reporting(t *testing.T) (Provider, chan initialised) {
	reports := make(chan initialised, 10)
	return Provider{Name: "fake", New: func(io.Reader) (cloudprovider.Interface, error) {
		var count atomic.Int32
		return &fake{exists: true, initialize: func(clients cloudprovider.ControllerClientBuilder, stop <-chan struct{}) {
			if count.Add(1) > 1 {
				t.Error("one provider was initialised twice")
			}
			reports <- initialised{clients, stop}
		}}, nil
	}}, reports
}

func writeFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func kubeconfig(t *testing.T, server string) string {
	return writeFile(t, fmt.Sprintf("\uFEFFapiVersion: v1\r\nkind: Config\r\ncurrent-context: c\r\n"+
		"contexts: [{name: c, context: {cluster: c}}]\r\nclusters: [{name: c, cluster: {server: %q}}]\r\n", server))
}

func isClosed(stop <-chan struct{}) bool {
	select {
	case <-stop:
		return true
	default:
		return false
	}
}

func TestLoopsRunOnlyWhileTheHostLeads(t *testing.T) {
	provider, reports := reporting(t)
	b := serve(t, provider, settings{})
	for range 2 {
		equal(t, stateOf(b.lookUp(pb.Purpose_PURPOSE_CHECK, "")), "RUNNING")
		equal(t, len(reports), 0)
		resign := b.lead()
		term := <-reports
		equal(t, isClosed(term.stop), false)
		resign()
		equal(t, isClosed(term.stop), true)
	}
	equal(t, len(b.exits), 0)
}

func TestWithoutAKubeconfigTheClusterIsOutOfReach(t *testing.T) {
	var reached atomic.Bool
	cluster := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer cluster.Close()
	t.Setenv("KUBECONFIG", kubeconfig(t, cluster.URL))
	provider, reports := reporting(t)
	serve(t, provider, settings{}).lead()
	clients := (<-reports).clients

	_, err := clients.Client("x")
	equal(t, err, errNoKubeconfig)
	_, err = clients.ClientOrDie("x").CoreV1().Nodes().Get(t.Context(), "a", metav1.GetOptions{})
	equal(t, errors.Is(err, errNoKubeconfig), true)
	equal(t, reached.Load(), false)
}

func TestAClientWorksForItsTermAlone(t *testing.T) {
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"gitVersion": %q}`, r.UserAgent())
	}))
	defer cluster.Close()
	provider, reports := reporting(t)
	resign := serve(t, provider, settings{kubeconfig: kubeconfig(t, cluster.URL)}).lead()
	client := must((<-reports).clients.Client("my-loop"))
	contains(t, must(client.Discovery().ServerVersion()).GitVersion, "/my-loop")
	resign()
	_, err := client.Discovery().ServerVersion()
	equal(t, errors.Is(err, errTermOver), true)
}

func TestAWriteThatOutlivesTheLeadershipEndsTheProcess(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	b := serve(t, providing(&fake{block: func() { close(entered); <-release }}), settings{})
	defer close(release)
	resign := b.lead()
	b.startEnsure(false)
	<-entered
	resign()
	contains(t, <-b.exits, "EnsureLoadBalancer goes on after the host stopped leading")
}

func TestExitAfterLeading(t *testing.T) {
	b := serve(t, providing(&fake{}), settings{exitAfterLeading: true})
	b.lead()()
	contains(t, <-b.exits, "--exit-after-leading")
}

func TestAProviderThatCannotBeMadeAgainEndsTheProcess(t *testing.T) {
	var made atomic.Bool
	b := serve(t, Provider{Name: "fake", New: func(io.Reader) (cloudprovider.Interface, error) {
		if made.Swap(true) {
			return nil, errors.New("its port is taken")
		}
		return &fake{}, nil
	}}, settings{})
	resign := b.lead()
	b.lookUp(pb.Purpose_PURPOSE_CHECK, "")
	resign()
	b.lead()
	contains(t, <-b.exits, "its port is taken")
}

type watcher struct{ *fake }

func (watcher) SetInformers(informers.SharedInformerFactory) {}

func TestAWatcherNeverAnswersFromNoCache(t *testing.T) {
	b := serve(t, providing(watcher{&fake{}}), settings{kubeconfig: kubeconfig(t, "http://127.0.0.1:1")})
	contains(t, b.lookUp(pb.Purpose_PURPOSE_CHECK, "fake://1").Result.Message, "only while the host leads")
	b.lead()
	equal(t, stateOf(b.lookUp(pb.Purpose_PURPOSE_CHECK, "fake://1")), "NOT_FOUND")
}

func TestBadStarts(t *testing.T) {
	one := settings{serviceSyncs: 1}
	for want, c := range map[string]struct {
		provider Provider
		settings settings
		config   string
	}{
		"import its package":         {Provider{Name: "absent"}, one, ""},
		"--allow-untagged-cloud":     {providing(&fake{untagged: true}), one, ""},
		"pass --kubeconfig":          {providing(watcher{&fake{}}), one, ""},
		"no current-context":         {providing(&fake{}), settings{serviceSyncs: 1, kubeconfig: writeFile(t, "")}, ""},
		"--concurrent-service-syncs": {providing(&fake{}), settings{}, ""},
		"larger than 1 MiB":          {providing(&fake{}), one, writeFile(t, string(make([]byte, maxConfigBytes+1)))},
	} {
		_, err := newPlugin(c.provider, c.settings, hawser.Options{CloudConfig: c.config}, nil)
		contains(t, err, want)
	}
}

func TestTheConfigReachesTheProviderWithoutItsBOM(t *testing.T) {
	var read []string
	provider := Provider{Name: "fake", New: func(config io.Reader) (cloudprovider.Interface, error) {
		read = append(read, string(must(io.ReadAll(config))))
		return &fake{untagged: true}, nil
	}}
	s, path := settings{serviceSyncs: 1, allowUntaggedCloud: true}, writeFile(t, "\uFEFF[Global]")
	contains(t, must(newPlugin(provider, s, hawser.Options{CloudConfig: path, CheckConfig: true}, nil)).Settings, path)
	must(newPlugin(provider, s, hawser.Options{CloudConfig: path}, nil))
	equal(t, read, []string{"[Global]"})
}

func TestItNeverDeclaresDryRuns(t *testing.T) {
	provider := providing(&fake{})
	provider.Describe = func(d *pb.DescribeResponse) { d.Capabilities.DryRun, d.Capabilities.Routes = true, false }
	got := must(serve(t, provider, settings{}).Describe(t.Context(), &pb.DescribeRequest{}))
	can := got.Capabilities
	equal(t, []bool{can.DryRun, can.Routes, can.Instances, can.LoadBalancers, can.Volumes}, []bool{false, false, true, true, true})
	equal(t, got.ProviderIdPrefixes, []string{"fake://"})
}
