package nodemanager

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/heddle-rm/heddle/api"
	"github.com/heddle-rm/heddle/api/nodepb"
	"github.com/heddle-rm/heddle/auth"
	"github.com/heddle-rm/heddle/nodemanager/isolation"
)

// identify returns the id that the node's directory got at its first start. It never changes,
// since the ResourceManager knows the containers and logs in that directory by it.
func (a *Agent) identify(host string) (id, instance string, err error) {
	path := a.layout.Private("identity")
	text, err := os.ReadFile(path)
	if id, instance, _ = strings.Cut(string(text), "\n"); instance != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return id, instance, err
	}
	id, instance = net.JoinHostPort(host, fmt.Sprint(auth.PortOf(a.listener))), strings.ToLower(rand.Text()[:10])
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_SYNC, 0o600)
	if err == nil {
		_, err = file.WriteString(id + "\n" + instance)
		err = errors.Join(err, file.Close())
	}
	return id, instance, err
}

// describeHost finds what the node has to offer.
func (a *Agent) describeHost() (err error) {
	s := &a.settings
	r := &nodepb.Registration{Host: s.Host, Rack: s.Rack, Label: s.Label, Version: api.Version(),
		MemoryMb: int64(s.Memory), Vcores: cmp.Or(s.VCores, int64(runtime.NumCPU())), NamedResources: map[string]int64{}}
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if r.Boot = strings.TrimSpace(string(boot)); err != nil {
		return err
	}
	if r.Host == "" {
		if r.Host, err = os.Hostname(); err != nil {
			return fmt.Errorf("%w; set node.host", err)
		}
	}
	if r.MemoryMb == 0 {
		memory, err := mem.VirtualMemory()
		if err != nil {
			return fmt.Errorf("finding the host's memory: %w; give --memory", err)
		}
		r.MemoryMb = int64(memory.Total >> 20)
	}
	if r.Id, r.Instance, err = a.identify(r.Host); err != nil {
		return err
	}
	if a.gpus, err = findGPUs(context.Background(), s.GPUs, s.Resources); err != nil {
		slog.Warn("the node offers no GPUs", "cause", err)
	}
	if maps.Copy(r.NamedResources, s.Resources); len(a.gpus) > 0 {
		r.NamedResources[api.GPUs] = int64(len(a.gpus))
	}
	a.registration = r
	return a.chooseLimits()
}

// findGPUs lists the devices that the node may assign, as CUDA_VISIBLE_DEVICES names them.
func findGPUs(ctx context.Context, listed []string, named map[string]int64) (devices []string, err error) {
	switch {
	case len(listed) == 1 && listed[0] == "none":
		return nil, nil
	case listed != nil:
		return listed, nil
	case named[api.GPUs] > 0:
		for index := range named[api.GPUs] {
			devices = append(devices, fmt.Sprint(index))
		}
		return devices, nil
	}
	ctx, cancel := context.WithTimeout(ctx, scriptTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=index", "--format=csv,noheader").Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("nvidia-smi: %w", err)
	}
	return strings.Fields(string(output)), nil
}

func (a *Agent) chooseLimits() (err error) {
	if a.limits = (isolation.Method{Name: isolation.Watch}); a.settings.Limits != isolation.Watch {
		a.limits, err = isolation.Detect("heddle-" + a.registration.Instance)
	}
	if a.registration.Limits = a.limits.Name; err != nil && a.settings.Limits == "cgroups" {
		return fmt.Errorf("node.limits is cgroups, and they cannot be used: %w", err)
	} else if err != nil {
		slog.Info("watching containers' memory, since cgroups cannot be used", "cause", err)
	}
	return nil
}
