package labcloud

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"sigs.k8s.io/yaml"
)

var requests = metrics.NewCounterVec(
	&metrics.CounterOpts{Name: "labcloud_requests_total", Help: "Requests to the cloud."}, []string{"operation"})

func init() { legacyregistry.MustRegister(requests) }

type instance struct {
	Name, ID, State, Type, Region, Zone string
	Labels                              map[string]string
	Addresses                           []v1.NodeAddress
}

type inventory struct {
	Latency      metav1.Duration
	LoadBalancer struct{ AddressPool netip.Prefix }
	Routes       bool
	Instances    []*instance

	file               fs.FileInfo
	byName, byProvider map[string]*instance
}

type balancer struct {
	Service  string   `json:"service"`
	Address  string   `json:"address"`
	Ports    []int32  `json:"ports"`
	Backends []string `json:"backends"`
}

type state struct {
	LoadBalancers map[types.UID]balancer    `json:"loadBalancers"`
	Routes        map[string]types.NodeName `json:"routes"`
}

// account stands for the cloud's side. Safe for concurrent use.
type account struct {
	inventoryPath, statePath string

	mu        sync.Mutex
	inventory *inventory
	state     state
}

// The cloud outlives the provider objects that talk to it.
var accounts sync.Map

func openAccount(inventoryPath, statePath string) (*account, error) {
	opened := &account{inventoryPath: inventoryPath, statePath: statePath}
	opened.state = state{map[types.UID]balancer{}, map[string]types.NodeName{}}
	if text, err := os.ReadFile(statePath); err == nil {
		if err := json.Unmarshal(text, &opened.state); err != nil {
			return nil, fmt.Errorf("%s: %w", statePath, err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	shared, _ := accounts.LoadOrStore(inventoryPath, opened)
	return shared.(*account), nil
}

func (a *account) readInventory() (*inventory, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	file, err := os.Stat(a.inventoryPath)
	if err != nil {
		return nil, err
	}
	if last := a.inventory; last != nil && os.SameFile(last.file, file) && last.file.ModTime().Equal(file.ModTime()) {
		return last, nil
	}
	text, err := os.ReadFile(a.inventoryPath)
	if err != nil {
		return nil, err
	}
	read := &inventory{file: file, byName: map[string]*instance{}, byProvider: map[string]*instance{}}
	if err := yaml.Unmarshal(text, read); err != nil {
		return nil, fmt.Errorf("%s: %w", a.inventoryPath, err)
	}
	if read.Instances == nil {
		return nil, fmt.Errorf("%s has no instances; write [] for none", a.inventoryPath)
	}
	for _, machine := range read.Instances {
		if machine.State != "terminated" {
			read.byName[machine.Name], read.byProvider[machine.providerID()] = machine, machine
		}
	}
	a.inventory = read
	return read, nil
}

func (i *instance) providerID() string { return providerName + "://" + i.ID }

// request counts one request, and waits for its answer.
func (a *account) request(ctx context.Context, operation string) (*inventory, error) {
	requests.WithLabelValues(operation).Inc()
	inventory, err := a.readInventory()
	if err != nil {
		return nil, err
	}
	select {
	case <-time.After(inventory.Latency.Duration):
		return inventory, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// view is a request that reads load balancers or routes.
func (a *account) view(ctx context.Context, operation string, read func(*inventory, state) error) error {
	inventory, err := a.request(ctx, operation)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return read(inventory, a.state)
}

// edit is a request that changes them. A change that cannot be saved does not happen.
func (a *account) edit(ctx context.Context, operation string, change func(*inventory, state) error) error {
	return a.view(ctx, operation, func(inventory *inventory, now state) error {
		if a.statePath == "" {
			return change(inventory, now)
		}
		next := state{maps.Clone(now.LoadBalancers), maps.Clone(now.Routes)}
		if err := change(inventory, next); err != nil {
			return err
		}
		text, err := json.Marshal(next)
		if err != nil {
			return err
		}
		if err := os.WriteFile(a.statePath+".new", text, 0o600); err != nil {
			return err
		}
		if err := os.Rename(a.statePath+".new", a.statePath); err != nil {
			return err
		}
		a.state = next
		return nil
	})
}
