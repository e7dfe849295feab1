//go:build cgo

package onnx

/*
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
static void release_freed_memory(void) { malloc_trim(0); }
#else
static void release_freed_memory(void) {}
#endif
*/
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"rankloop/internal/inference"
)

var starting sync.Mutex

// Start loads ONNX Runtime, once a process. With no path, the system's loader looks for it.
func Start(library string) error {
	starting.Lock()
	defer starting.Unlock()
	if ort.IsInitialized() {
		return nil
	}
	name := "libonnxruntime.so"
	if runtime.GOOS == "darwin" {
		name = "libonnxruntime.dylib"
	}
	ort.SetSharedLibraryPath(cmp.Or(library, name))
	if err := ort.InitializeEnvironment(ort.WithLogLevelError()); err != nil {
		return inference.Fail(inference.ErrUnavailable, "no ONNX Runtime library",
			fmt.Errorf("set RANKLOOP_ONNXRUNTIME to the path of %s, version 1.24 or later: %w", name, err))
	}
	return ort.DisableTelemetry()
}

// A Session is a loaded graph. Runs may overlap, and each uses only its caller's thread.
// Its memory is freed when it becomes unreachable, so a replaced model needs no count of its users.
type Session struct {
	session *ort.DynamicAdvancedSession
	inputs  []string
}

// Open loads a graph. Start must have succeeded.
func Open(graph Graph) (*Session, error) {
	defer C.release_freed_memory() // loading makes, and frees, several copies of the weights
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer func() { _ = options.Destroy() }()
	if err := errors.Join(
		options.SetIntraOpNumThreads(1),
		options.SetMemPattern(false), // it would keep a plan for every length of input
		// Asks for exact int8 sums in exported graphs on x86 without VNNI. It does not reach every operator,
		// so graphs from package bert do not rely on it.
		options.AddSessionConfigEntry("session.x64quantprecision", "1"),
	); err != nil {
		return nil, err
	}
	s := &Session{inputs: []string{InputIDs, InputTypes}}
	if graph.Path == "" {
		s.session, err = ort.NewDynamicAdvancedSessionWithONNXData(graph.Data, s.inputs, []string{graph.Output}, options)
	} else {
		err = s.openFile(graph.Path, options)
	}
	if err != nil {
		return nil, err
	}
	runtime.AddCleanup(s, func(session *ort.DynamicAdvancedSession) { _ = session.Destroy() }, s.session)
	return s, nil
}

func (s *Session) openFile(path string, options *ort.SessionOptions) error {
	inputs, outputs, err := ort.GetInputOutputInfoWithOptions(path, options)
	if err != nil {
		return err
	}
	s.inputs = nil
	for _, input := range inputs {
		if !slices.Contains([]string{InputIDs, InputTypes, inputMask}, input.Name) {
			return fmt.Errorf("its graph takes an unknown input, %s", input.Name)
		}
		s.inputs = append(s.inputs, input.Name)
	}
	if len(outputs) == 0 {
		return errors.New("its graph has no output")
	}
	s.session, err = ort.NewDynamicAdvancedSession(path, s.inputs, []string{outputs[0].Name}, options)
	return err
}

// Run encodes one unpadded sequence. The output comes as rows of the returned width.
func (s *Session) Run(ids, types []int64) (output []float32, width int, err error) {
	defer runtime.KeepAlive(s)
	values := make([]ort.Value, len(s.inputs)+1) // the inputs, then the output
	defer func() {
		for _, value := range values {
			if value != nil {
				_ = value.Destroy()
			}
		}
	}()
	for i, name := range s.inputs {
		data := ids
		switch name {
		case InputTypes:
			data = types
		case inputMask:
			data = slices.Repeat([]int64{1}, len(ids))
		}
		tensor, err := ort.NewTensor(ort.NewShape(1, int64(len(ids))), data)
		if err != nil {
			return nil, 0, err
		}
		values[i] = tensor
	}
	if err := s.session.Run(values[:len(s.inputs)], values[len(s.inputs):]); err != nil {
		return nil, 0, err
	}
	tensor, ok := values[len(s.inputs)].(*ort.Tensor[float32])
	if !ok || len(tensor.GetShape()) == 0 {
		return nil, 0, errors.New("the graph's output is not a float32 tensor")
	}
	shape := tensor.GetShape()
	return tensor.GetData(), int(shape[len(shape)-1]), nil // the binding has copied the data to Go's heap
}
