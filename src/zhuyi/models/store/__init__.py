"""The models on this machine and on the hub. Each file imports only those after it:

description  what `zhuyi models list` and `info` print
encoders     the BERT that `--encoder` names
lookup       the model that `-m` names, or that the languages choose
opus_mt      which of OPUS-MT's models to install for a pair of languages
installer    installing and removing
hub          downloading from Hugging Face
catalogue    what is installed, and where
"""
