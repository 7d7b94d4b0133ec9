"""Draws 400 labelled images that shapes.tflite was not fitted to. usage: make_data.py FILE.npz"""

import sys

import make_model
import numpy as np

from arenite import quantization

make_model.random = np.random.default_rng(100)
images, classes = make_model.draw(400)
np.savez(sys.argv[1], x=quantization.dequantize(images, **make_model.IMAGE), y=classes)
