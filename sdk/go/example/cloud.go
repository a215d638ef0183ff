package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"hawser/sdk/go/hawser"
	"hawser/sdk/go/pb"
)

type machine struct {
	Name, ID, Zone, Address string
	Stopped                 bool
}

type balancer struct {
	Address string `json:"address"`
	Rules   string `json:"rules"`
}

type state struct {
	machines      []machine
	LoadBalancers map[string]balancer `json:"loadBalancers"` // By the Service's UID.
	Routes        map[string]string   `json:"routes"`        // From a destination to a machine's id.
}

// cloud stands where a real plugin has its cloud's client.
type cloud struct {
	machinesFile, stateFile string
	editing                 sync.Mutex
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (c *cloud) read() (*state, error) {
	now := &state{LoadBalancers: map[string]balancer{}, Routes: map[string]string{}}
	if err := readJSON(c.machinesFile, &now.machines); err != nil {
		return nil, err
	}
	if err := readJSON(c.stateFile, now); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return now, nil
}

// edit is the one place that writes. plan changes the state and says how, or returns nil.
func (c *cloud) edit(ctx context.Context, dryRun bool, plan func(*state) (*pb.Change, error)) error {
	c.editing.Lock()
	defer c.editing.Unlock()
	now, err := c.read()
	if err != nil {
		return err
	}
	change, err := plan(now)
	if err != nil || change == nil {
		return err
	}
	if !dryRun {
		if err := hawser.CheckMayWrite(ctx); err != nil {
			return err
		}
		if err := c.save(now); err != nil {
			return err
		}
	}
	hawser.RecordChange(ctx, change)
	return nil
}

func (c *cloud) save(next *state) error {
	text, err := json.MarshalIndent(next, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(c.stateFile+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(c.stateFile+".new", c.stateFile)
}

func (s *state) machineOf(node *pb.Node) (machine, bool) {
	for _, m := range s.machines {
		if node.ProviderId == prefix+m.ID || node.ProviderId == "" && node.Name == m.Name {
			return m, true
		}
	}
	return machine{}, false
}
