OPENCLC ?= openclc
PYTHON ?= python3
# Each output gets a list of the headers that it was made from.
LIST = -MF build/$(@F).d

all: build/app build/caller smoothing/kernels.py

build/app: app.cl | build
	$(OPENCLC) $< -o $@ $(LIST)

build/libkernels.a build/kernels.h smoothing/kernels.py: kernels.cl | build
	$(OPENCLC) $< -o $@ $(LIST)

build/caller: caller.c build/kernels.h build/libkernels.a
	$(CC) $(CFLAGS) -Ibuild $< build/libkernels.a -ldl -lpthread -o $@

# To ship: pip install dist/*.whl
wheels: smoothing/kernels.py
	$(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir dist .
	$(OPENCLC) --runtime-wheel dist

build:
	mkdir $@

clean:
	rm -rf build dist smoothing/kernels.py

.PHONY: all wheels clean
-include $(wildcard build/*.d)
