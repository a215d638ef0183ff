package hawser

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

const maxSocketPathBytes = len(syscall.RawSockaddrUnix{}.Path) - 1

// socketFile is a listener that removes its file when closed, unless another has taken its place.
type socketFile struct {
	net.Listener
	path string
	info fs.FileInfo
	once sync.Once
}

func listen(path string) (*socketFile, error) {
	if len(path) > maxSocketPathBytes {
		return nil, fmt.Errorf("the path has %d bytes, and a Unix socket's may have %d", len(path), maxSocketPathBytes)
	}
	if path == "" || path[0] == '@' {
		return nil, errors.New("it must name a file, whose mode is the access control")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("cannot create its folder: %w", err)
	}
	defer lockFolder(filepath.Dir(path))()
	if err := removeIfStale(path); err != nil {
		return nil, err
	}

	// Not net.Listen: the mode is set before listen(), so that the umask's is never in force.
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, fmt.Errorf("cannot make a socket: %w", err)
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	if err := syscall.Bind(fd, &syscall.SockaddrUnix{Name: path}); err != nil {
		return nil, fmt.Errorf("cannot bind: %w", err)
	}
	if err := os.Chmod(path, 0o660); err != nil {
		return nil, fmt.Errorf("cannot set its mode: %w", err)
	}
	if err := syscall.Listen(fd, syscall.SOMAXCONN); err != nil {
		return nil, fmt.Errorf("cannot listen: %w", err)
	}
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	listener, err := net.FileListener(file)
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w", err)
	}
	return &socketFile{Listener: listener, path: path, info: info}, nil
}

func (s *socketFile) Close() (err error) {
	s.once.Do(func() {
		// While it still listens, no successor can have replaced it between these two steps.
		if now, err := os.Lstat(s.path); err == nil && os.SameFile(now, s.info) {
			_ = os.Remove(s.path) // A file that stays is replaced at the next start.
		}
		err = s.Listener.Close()
	})
	return err
}

// lockFolder keeps two plugins that start together from each taking the other's new socket for a
// stale one. Where the folder cannot be locked, that small risk is better than not starting.
func lockFolder(path string) (unlock func()) {
	folder, err := os.Open(path)
	if err != nil {
		return func() {}
	}
	for range 200 {
		if syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != syscall.EWOULDBLOCK {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return func() { folder.Close() }
}

func removeIfStale(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot inspect it: %w", err)
	}
	if info.Mode().Type() != fs.ModeSocket {
		return errors.New("it exists and is not a socket")
	}
	probe, err := net.Dial("unix", path)
	if err == nil {
		probe.Close()
	}
	switch {
	case err == nil, errors.Is(err, syscall.EAGAIN): // A full backlog is a listener too.
		return errors.New("another process is serving on it")
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case !errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("cannot tell whether it is in use: %w", err)
	}
	if err := os.Remove(path); err != nil {
		return fmt.Errorf("cannot remove the stale socket: %w", err)
	}
	return nil
}
