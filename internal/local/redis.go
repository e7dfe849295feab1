package local

import (
	"context"
	"io"
	"net"
	"os/exec"
	"path/filepath"
)

func redisSocket(dir string) string { return filepath.Join(socketRoot(dir), "run", "redis.sock") }

// StartRedis starts the folder's Redis, with further arguments if any. It
// saves nothing: all that it holds can be made again from Postgres.
func (f *Folder) StartRedis(ctx context.Context, terminal io.Writer, args ...string) (*Server, error) {
	program, err := FindRedis(ctx)
	if err != nil {
		return nil, err
	}
	args = append([]string{"--port", "0", "--unixsocket", "redis.sock", "--unixsocketperm", "700", "--save", "", "--appendonly", "no"}, args...)
	server := f.supervise("redis", f.log("redis", io.Discard), terminal, func(ctx context.Context, _ int) (*exec.Cmd, error) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir = f.path("run")
		return cmd, nil
	})
	socket := redisSocket(f.dir)
	server.URL = "unix://" + socket
	err = server.await(ctx, func(ctx context.Context) bool {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
		return err == nil && conn.Close() == nil
	})
	if err != nil {
		Stop(server)
		return nil, err
	}
	return server, nil
}
