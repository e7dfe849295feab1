package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// An Installation is the whole of Rankloop, running on one data folder.
type Installation struct {
	// Dir is the data folder's absolute path.
	Dir string
	// URL reaches the API from this machine.
	URL string

	folder *Folder
	// stores outlive programs, which use them while they drain.
	stores, programs []*Server
}

// Up starts everything on the data folder dir, and returns once the API serves
// at listen. Progress and news of restarts go to terminal.
func Up(ctx context.Context, dir, listen string, terminal io.Writer) (*Installation, error) {
	folder, err := Lock(dir)
	if err != nil {
		return nil, err
	}
	in := &Installation{Dir: folder.dir, folder: folder}
	if err := in.start(ctx, listen, terminal); err != nil {
		in.Stop()
		return nil, err
	}
	return in, nil
}

func (in *Installation) start(ctx context.Context, listen string, terminal io.Writer) error {
	f := in.folder
	address, err := freeAddress(ctx, listen)
	if err != nil {
		return err
	}
	listen = address.String()
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	in.URL = "http://" + address.String()
	if !HoldsData(f.dir) {
		_, _ = fmt.Fprintf(terminal, "Setting up %s\n", f.dir)
		if err := os.WriteFile(f.path(firstStartFile), nil, 0o600); err != nil {
			return err
		}
	}
	redis, err := f.StartRedis(ctx, terminal)
	if err != nil {
		// One message names all that is missing.
		as, _ := postgresIdentity()
		_, noPostgres := findPostgresServer(ctx, f.dir, as)
		return errors.Join(noPostgres, err)
	}
	in.stores = append(in.stores, redis)
	postgres, err := f.StartPostgres(ctx, terminal)
	if err != nil {
		return err
	}
	in.stores = append(in.stores, postgres)

	env := append(environment(f.dir), "RANKLOOP_LISTEN="+listen, "RANKLOOP_CREDENTIALS_FILE="+CredentialsPath(f.dir))
	if library, err := FindONNXRuntime(); err == nil {
		env = append(env, "RANKLOOP_ONNXRUNTIME="+library)
	} else if wantsModels() {
		_, _ = fmt.Fprintf(terminal, "%v.\nFeedback works without it. Models need it, unless the processor has AVX-512 VNNI.\n", err)
	}
	for _, name := range []string{"api", "worker"} {
		program, err := FindServer(name)
		if err != nil {
			return err
		}
		in.programs = append(in.programs, f.supervise(name, f.log(name, terminal), terminal, func(ctx context.Context, _ int) (*exec.Cmd, error) {
			cmd := exec.CommandContext(ctx, program)
			cmd.Env = env
			return cmd, nil
		}))
	}
	api, worker := in.programs[0], in.programs[1]
	if err := api.await(ctx, func(ctx context.Context) bool { return serves(ctx, in.URL) }); err != nil {
		return err
	}
	// The worker has no port to ask. From here on, its ends are restarts.
	close(worker.ready)
	return nil
}

// environment is what a server of the data folder dir runs in.
func environment(dir string) []string {
	return append(withoutPostgresSettings(os.Environ()),
		"DATABASE_URL="+databaseURL(dir), "REDIS_URL=unix://"+redisSocket(dir), "RANKLOOP_CACHE_DIR="+filepath.Join(dir, "cache"))
}

// firstStartFile stands from the first start until FinishFirstStart.
const firstStartFile = "first-start"

// FirstStart reports whether the work of a first start is still to be done.
func (in *Installation) FirstStart() bool { return exists(in.folder.path(firstStartFile)) }

// FinishFirstStart records that the work of a first start is done.
func (in *Installation) FinishFirstStart() error { return os.Remove(in.folder.path(firstStartFile)) }

// Stop ends all that Up started.
func (in *Installation) Stop() {
	Stop(in.programs...)
	Stop(in.stores...)
	in.folder.Unlock()
}

// freeAddress checks that nothing listens at address, whose answers would pass
// for ours, and gives port 0 a number that lasts across restarts.
func freeAddress(ctx context.Context, address string) (*net.TCPAddr, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with --listen HOST:PORT", err)
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

// direct goes through no proxy.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 5 * time.Second}

func serves(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/readyz", nil)
	if err != nil {
		return false
	}
	response, err := direct.Do(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusOK
}
